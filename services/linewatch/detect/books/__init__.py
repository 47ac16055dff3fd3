"""Finding a book's spine, folds and marks, by either of two methods: `ladder` and `dynet`.

A frame goes through `outline` (where the spine is), `strip` (cut out and laid straight),
`reading` (its folds and marks), `looks` (again, if unsure) and `objects` (the stage's boxes).
"""
