from functools import cache

import pytest

from tests.live.editing import OpenWorkbook
from tests.live.layout import Layout


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    @cache
    def layouts(lesson):
        build = lesson.build(tmp_path_factory.mktemp("lesson"), lesson.table())
        return {"key": Layout(build.key), "student": Layout(build.student)}

    return layouts


@pytest.fixture
def opened(office, built):
    return lambda lesson, copy="key": OpenWorkbook(office, lesson, built(lesson)[copy])
