# shellcheck shell=sh
# Checks of what compiles. The script that sources this defines `compile STATEMENT`.
failures=0

accept() {
    output=$(compile "$1") || {
        printf 'refused: %s\n%s\n' "$1" "$output"
        failures=1
    }
}

refuse() {
    if output=$(compile "$1") || ! echo "$output" | grep error | grep -q "$2"; then
        printf 'not refused with "%s": %s\n%s\n' "$2" "$1" "$output"
        failures=1
    fi
}

finish() {
    exit "$failures"
}
