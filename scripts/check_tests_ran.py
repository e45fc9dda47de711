"""Fails unless most tests in a JUnit file ran. colcon takes a run of no tests for a success."""

import sys
from xml.etree import ElementTree

cases = list(ElementTree.parse(sys.argv[1]).iter("testcase"))
ran = sum(case.find("skipped") is None for case in cases)
print(f"{ran} of {len(cases)} tests ran")
sys.exit(2 * ran <= len(cases))
