# build [-DOPTION=VALUE...]: Build the optimised library in build/, and build/examples/.

build_optimised "$@"
