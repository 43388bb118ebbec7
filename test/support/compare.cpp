// The comparisons.
#include <support/compare.hpp>

#include <algorithm>
#include <cmath>
#include <sstream>

#include <weft/base/error.hpp>

namespace weft_test {

std::ostream& operator<<(std::ostream& stream, const verdict& outcome) {
  return stream << (outcome ? "as expected" : outcome.complaint);
}

verdict within(const std::vector<double>& actual, const std::vector<double>& expected,
               const std::vector<double>& bounds) {
  if (actual.size() != expected.size()) {
    return {"got " + std::to_string(actual.size()) + " elements, expected " +
            std::to_string(expected.size())};
  }
  std::ostringstream text;
  text.precision(17);
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const bool matches = std::isfinite(expected[i]) ? std::abs(actual[i] - expected[i]) <= bounds[i]
                         : std::isnan(expected[i])  ? std::isnan(actual[i])
                                                    : actual[i] == expected[i];
    if (!matches && ++wrong <= 4) {
      text << "\n  element " << i << " is " << actual[i] << ", expected " << expected[i]
           << " within " << bounds[i];
    }
  }
  if (wrong == 0) return {};
  return {std::to_string(wrong) + " of " + std::to_string(actual.size()) + " differ:" + text.str()};
}

verdict agrees(const std::vector<double>& actual, const std::vector<double>& expected,
               double tolerance) {
  double scale = 1;
  for (const double value : expected) {
    if (std::isfinite(value)) scale = std::max(scale, std::abs(value));
  }
  return within(actual, expected, std::vector<double>(expected.size(), tolerance * scale));
}

std::string outcome_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const weft::shape_error& thrown) {
    return std::string("shape_error: ") + thrown.what();
  } catch (const weft::device_error& thrown) {
    return std::string("device_error: ") + thrown.what();
  } catch (const weft::io_error& thrown) {
    return std::string("io_error: ") + thrown.what();
  } catch (const weft::out_of_memory& thrown) {
    return std::string("out_of_memory: ") + thrown.what();
  } catch (const weft::error& thrown) {
    return std::string("error: ") + thrown.what();
  }
  return "nothing thrown";
}

verdict mentions(const std::string& text, const std::vector<std::string>& pieces) {
  std::size_t from = 0;
  for (const std::string& piece : pieces) {
    from = text.find(piece, from);
    if (from == std::string::npos) return {('"' + text).append("\" lacks \"").append(piece) + '"'};
    from += piece.size();
  }
  return {};
}

}  // namespace weft_test
