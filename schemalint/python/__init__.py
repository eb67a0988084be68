"""Tools written in Python: functions, types, and the objects of frameworks."""
