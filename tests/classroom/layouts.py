"""Each platform's export and file names, for six made-up students, A to F."""

from pathlib import Path

LETTERS = "ABCDEF"
MOODLE_NUMBERS = dict(zip(LETTERS, (4, 1, 3, 6, 2, 5), strict=True))
MOODLE_HEADINGS = (
    'Identifier,"Full name","Email address",Status,Grade,"Maximum grade","Grade can be changed",'
    '"Last modified (submission)","Last modified (grade)","Feedback comments"'
)
MODIFIED = "Monday, 1 March 2027, 9:00 AM"


def login(letter):
    return f"u{LETTERS.index(letter) + 1}x"


def number(letter):
    return LETTERS.index(letter) + 1


def write(lines, encoding="utf-8-sig", name="export.csv"):
    Path(name).write_bytes("\n".join([*lines, ""]).encode(encoding))
    return name


def moodle(headings=MOODLE_HEADINGS, prefix="Participant ", numbers=MOODLE_NUMBERS):
    status = {"B": "Submitted for grading - 2 hours late", "E": "No submission"}
    rows = (
        f'"{prefix}{numbers[one]}","Student {one}",{login(one)}@example.invalid,'
        f'"{status.get(one, "Submitted for grading")}",,20.00,{"No" if one == "F" else "Yes"},'
        f'-,"{MODIFIED}",'
        for one in LETTERS
    )
    return write([headings, *rows])


def participants():
    rows = (f"Student,{one},{login(one)}@example.invalid," for one in LETTERS)
    return write(['"First name","Last name","Email address",Groups', *rows])


def canvas(separator=","):
    rows = [
        "Student|ID|SIS User ID|SIS Login ID|Section|Week 4 (70)|Week 5 (71)|Current Score",
        "||||||Manual Posting|",
        "    Points Possible|||||10.00|20.00|(read only)",
        *(
            f'"{one}, Student"|{300 + number(one)}|00{number(one)}|{login(one)}|S1|9.50|'
            f"{'EX' if one == 'F' else ''}|95.00"
            for one in LETTERS
        ),
        f'"Student, Test"|399||{"ab12" * 10}|S1|||',
    ]
    mark = "," if separator == ";" else "."
    return write(row.replace("|", separator).replace(".", mark) for row in rows)


def blackboard():
    headings = ["Last Name", "First Name", "Username", "Student ID", "Last Access", "Availability"]
    headings += ["Total [Total Pts: up to 20 Score] |800", "Week_5 [Total Pts: 20 Score] |801"]
    rows = [
        [one, "Student", login(one), f"00{number(one)}", "", "No" if one == "F" else "Yes", "", ""]
        for one in LETTERS
    ]
    lines = ("\t".join(f'"{cell}"' for cell in row) for row in [headings, *rows])
    return write(lines, "utf-16", "export.xls")


def brightspace():
    headings = (
        "OrgDefinedId,Username,Last Name,First Name,Week 5 Points Grade <Numeric MaxPoints:20 "
        "Weight:5>,End-of-Line Indicator"
    )
    rows = (
        f"#00{number(one)},#{login(one)},{one},Student,{'Exempt' if one == 'F' else ''},#"
        for one in LETTERS
    )
    return write([headings, *rows])


def in_moodle(letter, file):
    return f"Student {letter}_{MOODLE_NUMBERS[letter]}_assignsubmission_file/{file}"


def in_canvas(letter, file):
    late = "LATE_" if letter == "B" else ""
    return f"{letter.lower()}student_{late}{300 + number(letter)}_9{number(letter)}_{file}"


def in_blackboard(letter, file):
    return f"Week_5_{login(letter)}_attempt_2027-03-0{2 if letter == 'B' else 1}-09-15-00_{file}"


def in_brightspace(letter, file):
    day = 2 if letter == "B" else 1
    return f"5{number(letter)}-600 - Student {letter} - Mar {day}, 2027 915 AM/{file}"
