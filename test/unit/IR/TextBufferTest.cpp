// The edges of the short paths that text is written by.

#include "witness/Support/TextBuffer.h"
#include "witness/IR/Context.h"
#include "gtest/gtest.h"

using namespace witness;

TEST(TextBuffer, WritesNumbersOfEveryLength) {
  TextBuffer out;
  std::string expected;
  for (uint32_t number : {0U, 9U, 10U, 99U, 100U, 999U, 1000U, UINT32_MAX}) {
    out.put(number);
    out.put(' ');
    expected += std::to_string(number) + ' ';
  }
  EXPECT_EQ(out.text(), expected);
}

TEST(TextBuffer, CopiesAndRepeatsTextsOfEveryLengthWhileItGrows) {
  Context context;
  TextBuffer out;
  std::string expected, text;
  for (char c = '!'; c <= '~'; text += c++) {
    size_t start = out.size();
    out.putPadded(context[context.getName(text)]);
    out.repeat(start, text.size());
    expected += text + text;
  }
  EXPECT_EQ(out.text(), expected);
}
