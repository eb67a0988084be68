"""The rewrites of a downgrade. A rule names the one that clears it, and its facts switch it on."""

import msgspec


class Rewrite(msgspec.Struct, frozen=True, eq=False):
    does: str


NORMALISE = Rewrite("always on: corrects mistakes, bundles files and writes the API's envelope")

# The tool
RENAME_TOOL = Rewrite("gives it a name that fits the pattern and the length")
DROP_FIELD = Rewrite("leaves out a field beside the schema")

# The root
OBJECT_ROOT = Rewrite('gives it the type "object", or wraps it in an object')
ADD_ROOT_PROPERTIES = Rewrite('adds an empty "properties"')
FOLD_ROOT = Rewrite("folds a union or condition into its properties, and describes the keyword")
ROOT_KEYS_AS_ENTRIES = Rewrite("carries the other keys that it takes as a list of entries")

# Keywords
REMOVE_KEYWORD = Rewrite("says it in other keywords, or else in the description")
REMOVE_UNENFORCED = Rewrite("the same, but keeps a reference that cannot be inlined")
DESCRIBE_FORMAT = Rewrite("moves a format to the description")
RESPELL_PATTERN = Rewrite("writes a pattern in another way, or moves it to the description")
DESCRIBE_BOUND = Rewrite("moves a bound past the limit to the description")
DROP_MISPLACED = Rewrite("drops keywords that say nothing of the node's type")

# Types
ADD_TYPE = Rewrite("gives the type of the members, or carries any value as JSON text")
SPLIT_TYPES = Rewrite('writes a list of types as "anyOf"')
SPELL_BOOLEAN = Rewrite("writes a boolean schema as an object")
ADD_ITEMS = Rewrite('gives an array "items"')

# Enums
LABEL_MEMBERS = Rewrite("sends members as plain strings, and maps them back")
DROP_INVALID_MEMBERS = Rewrite("keeps only the members that the other keywords allow")
SPLIT_ENUM_TYPES = Rewrite('writes an enum of several types as "anyOf"')
JOIN_CONSTANTS = Rewrite("writes a union of constants as one enum")

# Objects
CLOSE_OBJECT = Rewrite("closes it, and carries the keys that it invites as a list of entries")
MAP_AS_ENTRIES = Rewrite("carries a map as a list of keys and values")
OPEN_OBJECT = Rewrite("says outright that it takes other keys")
EMPTY_OBJECT_AS_TEXT = Rewrite("carries an object with no properties as JSON text")
REQUIRE_ALL = Rewrite("requires every property, with null for one that is left out")
REQUIRED_FIRST = Rewrite("lists the required properties first")
DECLARE_REQUIRED = Rewrite('declares the keys that only "required" names')
RENAME_KEY = Rewrite("gives a property a key that fits the pattern, and maps it back")

# Unions and references
ONE_OF_AS_ANY_OF = Rewrite('writes a "oneOf" whose branches may overlap as "anyOf"')
ISOLATE_ANY_OF = Rewrite('moves what stands beside "anyOf" into its branches')
NEST_BRANCHES = Rewrite('writes a long "anyOf" as one of shorter ones')
MERGE_ALL_OF = Rewrite('merges the members of "allOf" into one schema')
ISOLATE_REFERENCE = Rewrite('inlines a reference with siblings, or puts it alone in an "anyOf"')
GATHER_DEFINITIONS = Rewrite('moves whatever is referred to into the root\'s "$defs"')
UNROLL_RECURSION = Rewrite("spells out a few levels, and carries the rest as JSON text")
END_LOOPS = Rewrite("makes one step of an endless loop optional")

# Servers with a parser of their own
DESCRIBE_EMPTY = Rewrite("gives an empty schema a description")
RESPELL_SHAPE = Rewrite("writes a shape that the parser cannot read in another way")
SHIELD_UNTYPED = Rewrite("types an enum, and writes a schema of any value as a union")
NAME_DEFINITIONS = Rewrite("gives each definition a plain name that no other tool's has")

# Limits on one schema, met with definitions, descriptions or JSON text
LIMIT_DEPTH = Rewrite("levels of objects, or of schemas")
LIMIT_PROPERTIES = Rewrite("properties in all")
LIMIT_ENUM_VALUES = Rewrite("enum members in all")
LIMIT_TEXT = Rewrite("characters in names and literals")
LIMIT_LONG_ENUM = Rewrite("characters in one long enum")
LIMIT_BYTES = Rewrite("of the whole schema as JSON")
MOVE_OVERFLOW = Rewrite("moves descriptions, or else the whole schema, to the tool's description")

# Budgets of strict mode. A tool that does not fit goes without strict mode
BUDGET_TOOLS = Rewrite("strict tools in one request")
BUDGET_OPTIONAL = Rewrite("optional parameters in one request")
BUDGET_UNIONS = Rewrite("parameters with a union type in one request")
BUDGET_ONE_TOOL = Rewrite("optional parameters, or unions, in one tool")
BUDGETS = (BUDGET_TOOLS, BUDGET_OPTIONAL, BUDGET_UNIONS, BUDGET_ONE_TOOL)
