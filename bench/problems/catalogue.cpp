#include "problems/catalogue.hpp"

#include <sstream>
#include <stdexcept>

namespace bench {
namespace {

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> pieces;
  std::istringstream stream(text);
  for (std::string piece; std::getline(stream, piece, separator);) pieces.push_back(piece);
  return pieces;
}

}  // namespace

extents table_row::shape(const std::string& column) const {
  extents result;
  for (const std::string& extent : split(text(column), 'x')) result.push_back(std::stoll(extent));
  return result;
}

type table_row::element() const {
  for (const type candidate : {type::u8, type::f16, type::f32, type::f64}) {
    if (name_of(candidate) == text("dtype")) return candidate;
  }
  throw std::runtime_error("unknown dtype " + text("dtype"));
}

std::vector<table_row> workload(const std::string& name) {
  const std::vector<std::string> lines = split(workload_files().at(name), '\n');
  const std::vector<std::string> columns = split(lines.at(0), ',');
  std::vector<table_row> rows(lines.size() - 1);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::vector<std::string> cells = split(lines[row + 1], ',');
    for (std::size_t i = 0; i < columns.size(); ++i) rows[row].cells[columns[i]] = cells.at(i);
  }
  return rows;
}

extents concatenated(extents front, const extents& back) {
  for (const std::int64_t extent : back) front.push_back(extent);
  return front;
}

}  // namespace bench
