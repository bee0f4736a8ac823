"""The public calls as data, for the benchmark and for every check.

draw, points, signatures    hard inputs
values                      each argument, by the name that the header gives it
caller                      places the arguments, and makes a call
entry, oracles, table       one entry for each call
group_*                     the same, for the calls of ed25519m4_group.h
"""
