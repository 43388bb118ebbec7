// How every example answers --help and a wrong command line.
#pragma once

#include <stdexcept>
#include <string>

#include <CLI/CLI.hpp>

// False if it printed the help.
inline bool parse(CLI::App& app, int argc, char** argv) try {
  app.parse(argc, argv);
  return true;
} catch (const CLI::Success& request) {
  app.exit(request);
  return false;
} catch (const CLI::ParseError& mistake) {
  throw std::invalid_argument(mistake.what() + std::string(" (see --help)"));
}
