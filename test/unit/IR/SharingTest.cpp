// One context for several threads.

#include "witness/IR/Pipeline.h"
#include "witness/IR/TypePrinter.h"
#include "gmock/gmock.h"

using namespace witness;

static std::string nameFor(size_t number) {
  return "T" + std::to_string(number);
}

/// `(T3, T1<T7>)` for 31 and 7: one node for each way of finding a type.
static TypeId typeFor(Context &context, size_t number, size_t other) {
  auto named = [&](size_t suffix, ArrayRef<TypeId> arguments = {}) {
    return context.getNamed(context.getName(nameFor(suffix)), arguments);
  };
  return context.getTuple(
      {named(number / 10), named(number % 10, named(other))});
}

TEST(Sharing, ThreadsThatMakeTheSameTypesGetTheSameIds) {
  // Enough for every store to grow several times. Four parts in a row make the
  // same types, so that threads race for them.
  constexpr size_t numParts = 80, partSize = 2000;
  Context context;
  std::vector<std::vector<TypeId>> parts(numParts);
  std::vector<size_t> taken;
  Pipeline::run(
      context, 4, numParts,
      [&](Context &own, Pipeline::NextPart nextPart) {
        while (std::optional<size_t> part = nextPart())
          for (size_t index = 0; index < partSize; ++index)
            parts[*part].push_back(
                typeFor(own, *part / 4 * partSize + index, index % 7));
      },
      [&](size_t part) {
        EXPECT_EQ(parts[part].size(), partSize);
        taken.push_back(part);
        return true;
      });

  ASSERT_EQ(taken.size(), numParts);
  EXPECT_TRUE(llvm::is_sorted(taken));
  for (auto [part, types] : llvm::enumerate(parts))
    for (auto [index, type] : llvm::enumerate(types))
      ASSERT_EQ(type, typeFor(context, part / 4 * partSize + index, index % 7));
  EXPECT_EQ(spell(context, parts[0][31]), "(T3, T1<T3>)");
}

TEST(Sharing, NoPartIsTakenAfterARefusal) {
  Context context;
  size_t numTaken = 0;
  Pipeline::run(
      context, 3, 1000,
      [](Context &, Pipeline::NextPart nextPart) {
        while (nextPart()) {
        }
      },
      [&](size_t) { return ++numTaken < 5; });
  EXPECT_EQ(numTaken, 5U);
}

TEST(Sharing, AnExtensionHasTheIdsOfItsBaseAndLeavesItAlone) {
  Context base;
  TypeId old = typeFor(base, 31, 7);
  std::vector<TypeId> siblings;
  for (size_t number = 0; number < 40; ++number)
    siblings.push_back(base.getMember(old, base.getName(nameFor(number))));
  TypeId single = base.getAddress(siblings[0]),
         second = base.getTuple(siblings[0]);
  Context extension(base, Context::Extension());
  for (auto [number, sibling] : llvm::enumerate(siblings))
    EXPECT_EQ(extension.getMember(old, extension.getName(nameFor(number))),
              sibling);
  EXPECT_EQ(extension.getAddress(siblings[0]), single);
  EXPECT_EQ(extension.getTuple(siblings[0]), second);
  EXPECT_EQ(typeFor(extension, 31, 7), old);

  TypeId added = extension.getAddress(old);
  EXPECT_EQ(extension.getAddress(old), added);
  EXPECT_EQ(spell(extension, added), "*(T3, T1<T7>)");
  EXPECT_FALSE(base.contains(added));
  extension.getName("new");
  EXPECT_TRUE(extension.findName("new"));
  EXPECT_FALSE(base.findName("new"));
}
