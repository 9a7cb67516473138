"""The work behind the commands that the API shares, a module for each. Nothing here prints.

A function that ``c4py`` exports is in the module of its name, beside what its command shares with it.
"""
