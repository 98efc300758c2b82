"""What `tools/update-prelude` runs.

`templates` expands the sources whose names end in `.in`, over the lists in `tables`. `compiler`
makes SIL of the sources, and `trimming` drops from it what the interpreter never reads.
"""
