"""weft-check: follows each async function through clang's syntax tree."""
