"""The platforms, the most particular first."""

from xlbuild.classroom.platforms.blackboard import Blackboard
from xlbuild.classroom.platforms.brightspace import Brightspace
from xlbuild.classroom.platforms.canvas import Canvas
from xlbuild.classroom.platforms.moodle import MoodleParticipants, MoodleWorksheet
from xlbuild.classroom.platforms.platform import Platform

PLATFORMS: dict[str, Platform] = {
    platform.key: platform
    for platform in (MoodleWorksheet(), Brightspace(), Blackboard(), Canvas(), MoodleParticipants())
}
