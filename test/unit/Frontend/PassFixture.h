// A module that is read from text, for passes to work on.

#ifndef WITNESS_TEST_FRONTEND_PASSFIXTURE_H
#define WITNESS_TEST_FRONTEND_PASSFIXTURE_H

#include "Statuses.h"
#include "Support.h"
#include "witness/Witness.h"

namespace witness::test {

class PassTest : public testing::Test {
protected:
  void read(StringRef text) {
    editor = ModuleEditor::read(context, text).value();
  }
  /// The items must verify.
  void readItems(const std::string &items) {
    read("sil_stage canonical\nimport Builtin\nimport Swift\n" + items);
    EXPECT_OK(editor->verify());
  }

  TypedBody decode(StringRef name) { return editor->decode(name).value(); }
  std::string print(StringRef name) {
    return printToString(context, decode(name).body());
  }

  Context context;
  std::unique_ptr<ModuleEditor> editor;
};

} // namespace witness::test

#endif // WITNESS_TEST_FRONTEND_PASSFIXTURE_H
