# coverage [NAME...]: Run the tests and report the line coverage of the library.

need "${TEST_PACKAGES[@]}" gcovr
configure build/coverage -Dtests=true -Dexamples=true -Db_coverage=true -Doptimization=0 \
    -Dhttp=enabled -Dc_args=-fprofile-update=atomic
find build/coverage -name '*.gcda' -delete
[ $# -gt 0 ] || compile build/coverage
status=0
run_tests build/coverage --no-suite model --no-suite tooling "$@" || status=$?
mkdir -p build/coverage/html
gcovr --root . --filter '(base|task|time|sync|blocking|executor|io|runtime|simulation|http)/' -j "$(nproc)" \
    --txt --html-details build/coverage/html/index.html --print-summary \
    build/coverage/libweft.so.*.p build/coverage/http/libweft-http-objects.a.p
echo "Line by line: build/coverage/html/index.html"
exit "$status"
