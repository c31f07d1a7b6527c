"""weft-cc: translates async functions in ordinary C into the frames that weft's macros make.

weft_check parses the file and looks for mistakes. Then, for each function:

1. `outline` finds the awaits, defers, labels and variables, and refuses what cannot be translated.
2. `statements`, `declarations`, `expressions` and `defers` rewrite the body so that every await is
   a statement of its own. As they go, they and `residues` record in a `graph` what the code does.
3. The graph says which variables live across a suspension, and `frame` gives those a place.
4. `draft` fills in the text that depended on that.

What the translation takes from clang about a type, it asserts in the output. An await that it has
not seen stays a call of a function that may not be called. So the real compiler stops at either.
"""
