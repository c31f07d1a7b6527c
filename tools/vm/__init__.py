"""Running the tests in an emulated machine."""
