# docs: Generate the API reference from the headers.

need doxygen
mkdir -p build
doxygen tools/Doxyfile
echo "build/reference/index.html"
