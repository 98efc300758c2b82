"""The differential test that `tools/difftest` runs.

`features` and `parameters` say what programs are made of, and `generator` makes them. `compiler`
builds many at once. `native` gives the outcomes to expect, and each of `executors` those to
compare with them. `report` does that, and keeps the counts.
"""
