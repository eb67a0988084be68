"""The limits on input. docs/limits.md explains each one."""

FILE_BYTES = 64 * 2**20
BODY_BYTES = 64 * 2**20  # of a request to the gateway
ARGUMENT_BYTES = 16 * 2**20
ARGUMENT_CONTAINERS = 1_000_000  # objects and lists, which take thirty times their text in memory
PROBLEMS = 10_000  # in one call; with more, the search stops and nothing is repaired
UNREADABLE_VALUES = 1_000  # in one call, that cannot be restored to their original form
EXPLAINING_SECONDS = 1  # of processor time, to explain and repair one invalid call
UNFINISHED_CALLS = 32  # that one fragment of a stream may belong to; with more, none runs
REPAIR_CHARACTERS = 2**20  # longer text that is not JSON is refused unrepaired
PATTERN_STEPS = 1_000_000  # of backtracking, for one pattern on one string
PATTERN_BYTES = 32 * 2**20  # of one compiled pattern
UNION_STEPS = 500_000  # that Pydantic may always take to try the branches of unions...
UNION_STEPS_PER_VALUE = 100  # ...or this many for each value and branch, if that is more
NESTING = 200  # levels of JSON; jiter enforces the same figure while parsing
YAML_ALIAS_VALUES = 1_000_000  # values that aliases may add to one file
REFERENCE_DEPTH = 1_000  # subschemas along one chain of references
REFERENCE_FAN_OUT = 100_000  # subschemas that references may apply to one value
INLINED_NODES = 2_000  # subschemas that inlining may always produce...
INLINED_GROWTH = 4  # ...or this many times the original's, if that is more
COMPARISON_STEPS = 1_000_000  # to compare two versions of one schema
BREAKS = 500  # examples sought for one schema
EXAMPLE_LENGTH = 2**21  # characters of a string in an example of a break
EXAMPLE_ITEMS = 100_000  # members of a list or an object in such an example
