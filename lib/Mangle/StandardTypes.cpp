// The standard library's types that have a short spelling, such as `Sf`.

#include "StandardTypes.h"

#include <array>
#include <iterator>
#include <string_view>

namespace witness::mangle {
namespace {

using enum NodeKind;

struct StandardType {
  std::string_view spelling;
  NodeKind kind;
  std::string_view name;
};

constexpr StandardType standardTypes[] = {
    {"A", Struct, "AutoreleasingUnsafeMutablePointer"},
    {"a", Struct, "Array"},
    {"B", Protocol, "BinaryFloatingPoint"},
    {"b", Struct, "Bool"},
    {"D", Struct, "Dictionary"},
    {"d", Struct, "Double"},
    {"E", Protocol, "Encodable"},
    {"e", Protocol, "Decodable"},
    {"F", Protocol, "FloatingPoint"},
    {"f", Struct, "Float"},
    {"G", Protocol, "RandomNumberGenerator"},
    {"H", Protocol, "Hashable"},
    {"h", Struct, "Set"},
    {"I", Struct, "DefaultIndices"},
    {"i", Struct, "Int"},
    {"J", Struct, "Character"},
    {"j", Protocol, "Numeric"},
    {"K", Protocol, "BidirectionalCollection"},
    {"k", Protocol, "RandomAccessCollection"},
    {"L", Protocol, "Comparable"},
    {"l", Protocol, "Collection"},
    {"M", Protocol, "MutableCollection"},
    {"m", Protocol, "RangeReplaceableCollection"},
    {"N", Struct, "ClosedRange"},
    {"n", Struct, "Range"},
    {"O", Struct, "ObjectIdentifier"},
    {"P", Struct, "UnsafePointer"},
    {"p", Struct, "UnsafeMutablePointer"},
    {"Q", Protocol, "Equatable"},
    {"q", Enum, "Optional"},
    {"R", Struct, "UnsafeBufferPointer"},
    {"r", Struct, "UnsafeMutableBufferPointer"},
    {"S", Struct, "String"},
    {"s", Struct, "Substring"},
    {"T", Protocol, "Sequence"},
    {"t", Protocol, "IteratorProtocol"},
    {"U", Protocol, "UnsignedInteger"},
    {"u", Struct, "UInt"},
    {"V", Struct, "UnsafeRawPointer"},
    {"v", Struct, "UnsafeMutableRawPointer"},
    {"W", Struct, "UnsafeRawBufferPointer"},
    {"w", Struct, "UnsafeMutableRawBufferPointer"},
    {"X", Protocol, "RangeExpression"},
    {"x", Protocol, "Strideable"},
    {"Y", Protocol, "RawRepresentable"},
    {"y", Protocol, "StringProtocol"},
    {"Z", Protocol, "SignedInteger"},
    {"z", Protocol, "BinaryInteger"},
    {"cA", Protocol, "Actor"},
    {"cC", Struct, "CheckedContinuation"},
    {"cc", Struct, "UnsafeContinuation"},
    {"cE", Struct, "CancellationError"},
    {"ce", Struct, "UnownedSerialExecutor"},
    {"cF", Protocol, "Executor"},
    {"cf", Protocol, "SerialExecutor"},
    {"cG", Struct, "TaskGroup"},
    {"cg", Struct, "ThrowingTaskGroup"},
    {"ch", Protocol, "TaskExecutor"},
    {"cI", Protocol, "AsyncIteratorProtocol"},
    {"ci", Protocol, "AsyncSequence"},
    {"cJ", Struct, "UnownedJob"},
    {"cM", Class, "MainActor"},
    {"cP", Struct, "TaskPriority"},
    {"cS", Struct, "AsyncStream"},
    {"cs", Struct, "AsyncThrowingStream"},
    {"cT", Struct, "Task"},
    {"ct", Struct, "UnsafeCurrentTask"},
};

constexpr size_t typeCount = std::size(standardTypes);

/// The types as ready-made trees, so that reading one allocates nothing.
struct StandardNodes {
  Node module{Module, 0, 0, 0, std::string_view("Swift"), {}};
  Node names[typeCount];
  const Node *children[typeCount][2] = {};
  Node types[typeCount];
  /// One more than the position of each letter's type, in each of the two sets.
  uint8_t positions[2][128] = {};

  constexpr StandardNodes() {
    for (size_t i = 0; i < typeCount; ++i) {
      auto [spelling, kind, name] = standardTypes[i];
      names[i] = {Identifier, 0, 0, 0, name, {}};
      children[i][0] = &module;
      children[i][1] = &names[i];
      types[i] = {kind, 0, 1, 0, std::string_view("%1"), children[i]};
      positions[spelling.size() - 1][uint8_t(spelling.back())] = i + 1;
    }
  }
};

constexpr StandardNodes nodes;

} // namespace

const Node *getStandardType(char letter, bool isConcurrency) {
  if (uint8_t(letter) >= 128)
    return nullptr;
  size_t position = nodes.positions[isConcurrency][uint8_t(letter)];
  return position ? &nodes.types[position - 1] : nullptr;
}

llvm::StringRef getStandardSpelling(llvm::StringRef module,
                                    llvm::StringRef name) {
  // Symbols place the types of _Concurrency in Swift, but callers may not.
  bool isConcurrency = module == "_Concurrency";
  if (module != "Swift" && !isConcurrency)
    return {};
  for (const StandardType &type : standardTypes)
    if (name == llvm::StringRef(type.name) &&
        (!isConcurrency || type.spelling.size() == 2))
      return type.spelling;
  return {};
}

} // namespace witness::mangle
