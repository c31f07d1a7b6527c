# help: List the commands.

echo "usage: ./dev COMMAND [ARGUMENT...]"
for file in tools/dev/commands/*.sh; do
    sed -n '1s/^# \([^:]*\): \(.*\)/\n  \1\n      \2/p' "$file"
done
