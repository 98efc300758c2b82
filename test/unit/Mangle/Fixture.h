// Reads the tables of expected results that lie beside the tests.

#ifndef WITNESS_TEST_UNIT_MANGLE_FIXTURE_H
#define WITNESS_TEST_UNIT_MANGLE_FIXTURE_H

#include "llvm/Support/LineIterator.h"
#include "llvm/Support/MemoryBuffer.h"

#include <string>
#include <vector>

namespace witness::test {

/// Returns the two columns of each line, which a tab separates.
inline std::vector<std::pair<std::string, std::string>>
readFixture(llvm::StringRef name) {
  std::vector<std::pair<std::string, std::string>> rows;
  auto file =
      llvm::MemoryBuffer::getFile(WITNESS_TEST_DIR "/unit/Mangle/" + name);
  if (!file)
    return rows;
  for (llvm::line_iterator line(**file, true, '#'); !line.is_at_end(); ++line) {
    auto [first, second] = line->split('\t');
    rows.emplace_back(first, second);
  }
  return rows;
}

inline std::string repeat(llvm::StringRef text, size_t count) {
  std::string result;
  while (count-- > 0)
    result += text;
  return result;
}

} // namespace witness::test

#endif // WITNESS_TEST_UNIT_MANGLE_FIXTURE_H
