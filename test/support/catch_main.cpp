// main() for a Catch2 2 whose own library is missing or was built for another processor.
#define CATCH_CONFIG_MAIN
#include <support/catch.hpp>
