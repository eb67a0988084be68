"""The rewrites of a downgrade. A rule names the one that clears it, and its facts switch it on."""

from enum import Enum, auto


class Rewrite(Enum):
    __hash__ = object.__hash__  # far quicker than an Enum's, and they are looked up at every node

    NORMALISE = auto()  # always on: corrects mistakes, bundles files and writes the API's envelope

    # The tool
    RENAME_TOOL = auto()  # gives it a name that fits the pattern and the length
    DROP_FIELD = auto()  # leaves out a field beside the schema

    # The root
    OBJECT_ROOT = auto()  # gives it the type "object", or wraps it in an object
    ADD_ROOT_PROPERTIES = auto()  # adds an empty "properties"
    FOLD_ROOT = auto()  # folds a union or condition into its properties, and describes the keyword

    # Keywords
    REMOVE_KEYWORD = auto()  # says it in other keywords, or else in the description
    REMOVE_UNENFORCED = auto()  # the same, but keeps a reference that cannot be inlined
    DESCRIBE_FORMAT = auto()  # moves a format to the description
    RESPELL_PATTERN = auto()  # writes a pattern in another way, or moves it to the description
    DESCRIBE_BOUND = auto()  # moves a bound past the limit to the description
    DROP_MISPLACED = auto()  # drops keywords that say nothing of the node's type

    # Types
    ADD_TYPE = auto()  # gives the type of the members, or carries any value as JSON text
    SPLIT_TYPES = auto()  # writes a list of types as "anyOf"
    SPELL_BOOLEAN = auto()  # writes a boolean schema as an object
    ADD_ITEMS = auto()  # gives an array "items"

    # Enums
    LABEL_MEMBERS = auto()  # sends members as plain strings, and maps them back
    DROP_INVALID_MEMBERS = auto()  # keeps only the members that the other keywords allow
    SPLIT_ENUM_TYPES = auto()  # writes an enum of several types as "anyOf"
    JOIN_CONSTANTS = auto()  # writes a union of constants as one enum

    # Objects
    CLOSE_OBJECT = auto()  # closes it, and carries the keys that it invites as a list of entries
    MAP_AS_ENTRIES = auto()  # carries a map as a list of keys and values
    OPEN_OBJECT = auto()  # says outright that it takes other keys
    EMPTY_OBJECT_AS_TEXT = auto()  # carries an object with no properties as JSON text
    REQUIRE_ALL = auto()  # requires every property, with null for one that is left out
    REQUIRED_FIRST = auto()  # lists the required properties first
    DECLARE_REQUIRED = auto()  # declares the keys that only "required" names
    RENAME_KEY = auto()  # gives a property a key that fits the pattern, and maps it back

    # Unions and references
    ONE_OF_AS_ANY_OF = auto()  # writes a "oneOf" whose branches may overlap as "anyOf"
    ISOLATE_ANY_OF = auto()  # moves what stands beside "anyOf" into its branches
    NEST_BRANCHES = auto()  # writes a long "anyOf" as one of shorter ones
    MERGE_ALL_OF = auto()  # merges the members of "allOf" into one schema
    ISOLATE_REFERENCE = auto()  # inlines a reference with siblings, or puts it alone in an "anyOf"
    GATHER_DEFINITIONS = auto()  # moves whatever is referred to into the root's "$defs"
    UNROLL_RECURSION = auto()  # spells out a few levels, and carries the rest as JSON text
    END_LOOPS = auto()  # makes one step of an endless loop optional

    # Servers with a parser of their own
    DESCRIBE_EMPTY = auto()  # gives an empty schema a description
    RESPELL_SHAPE = auto()  # writes a shape that the parser cannot read in another way
    NAME_DEFINITIONS = auto()  # gives each definition a plain name that no other tool's has

    # Limits on one schema, met with definitions, descriptions or JSON text
    LIMIT_DEPTH = auto()  # levels of objects, or of schemas
    LIMIT_PROPERTIES = auto()  # properties in all
    LIMIT_ENUM_VALUES = auto()  # enum members in all
    LIMIT_TEXT = auto()  # characters in names and literals
    LIMIT_LONG_ENUM = auto()  # characters in one long enum
    LIMIT_BYTES = auto()  # of the whole schema as JSON

    # Budgets of strict mode. A tool that does not fit goes without strict mode
    BUDGET_TOOLS = auto()  # strict tools in one request
    BUDGET_OPTIONAL = auto()  # optional parameters in one request
    BUDGET_UNIONS = auto()  # parameters with a union type in one request
    BUDGET_ONE_TOOL = auto()  # optional parameters, or unions, in one tool
