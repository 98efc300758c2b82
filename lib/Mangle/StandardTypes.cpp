// The standard library's types that have a short spelling, such as `Sf`.

#include "StandardTypes.h"

#include <array>
#include <iterator>
#include <string_view>

namespace witness::mangle {
namespace {

using K = NodeKind;

struct StandardType {
  std::string_view spelling;
  NodeKind kind;
  std::string_view name;
};

constexpr StandardType standardTypes[] = {
    {"A", K::Struct, "AutoreleasingUnsafeMutablePointer"},
    {"a", K::Struct, "Array"},
    {"B", K::Protocol, "BinaryFloatingPoint"},
    {"b", K::Struct, "Bool"},
    {"D", K::Struct, "Dictionary"},
    {"d", K::Struct, "Double"},
    {"E", K::Protocol, "Encodable"},
    {"e", K::Protocol, "Decodable"},
    {"F", K::Protocol, "FloatingPoint"},
    {"f", K::Struct, "Float"},
    {"G", K::Protocol, "RandomNumberGenerator"},
    {"H", K::Protocol, "Hashable"},
    {"h", K::Struct, "Set"},
    {"I", K::Struct, "DefaultIndices"},
    {"i", K::Struct, "Int"},
    {"J", K::Struct, "Character"},
    {"j", K::Protocol, "Numeric"},
    {"K", K::Protocol, "BidirectionalCollection"},
    {"k", K::Protocol, "RandomAccessCollection"},
    {"L", K::Protocol, "Comparable"},
    {"l", K::Protocol, "Collection"},
    {"M", K::Protocol, "MutableCollection"},
    {"m", K::Protocol, "RangeReplaceableCollection"},
    {"N", K::Struct, "ClosedRange"},
    {"n", K::Struct, "Range"},
    {"O", K::Struct, "ObjectIdentifier"},
    {"P", K::Struct, "UnsafePointer"},
    {"p", K::Struct, "UnsafeMutablePointer"},
    {"Q", K::Protocol, "Equatable"},
    {"q", K::Enum, "Optional"},
    {"R", K::Struct, "UnsafeBufferPointer"},
    {"r", K::Struct, "UnsafeMutableBufferPointer"},
    {"S", K::Struct, "String"},
    {"s", K::Struct, "Substring"},
    {"T", K::Protocol, "Sequence"},
    {"t", K::Protocol, "IteratorProtocol"},
    {"U", K::Protocol, "UnsignedInteger"},
    {"u", K::Struct, "UInt"},
    {"V", K::Struct, "UnsafeRawPointer"},
    {"v", K::Struct, "UnsafeMutableRawPointer"},
    {"W", K::Struct, "UnsafeRawBufferPointer"},
    {"w", K::Struct, "UnsafeMutableRawBufferPointer"},
    {"X", K::Protocol, "RangeExpression"},
    {"x", K::Protocol, "Strideable"},
    {"Y", K::Protocol, "RawRepresentable"},
    {"y", K::Protocol, "StringProtocol"},
    {"Z", K::Protocol, "SignedInteger"},
    {"z", K::Protocol, "BinaryInteger"},
    {"cA", K::Protocol, "Actor"},
    {"cC", K::Struct, "CheckedContinuation"},
    {"cc", K::Struct, "UnsafeContinuation"},
    {"cE", K::Struct, "CancellationError"},
    {"ce", K::Struct, "UnownedSerialExecutor"},
    {"cF", K::Protocol, "Executor"},
    {"cf", K::Protocol, "SerialExecutor"},
    {"cG", K::Struct, "TaskGroup"},
    {"cg", K::Struct, "ThrowingTaskGroup"},
    {"ch", K::Protocol, "TaskExecutor"},
    {"cI", K::Protocol, "AsyncIteratorProtocol"},
    {"ci", K::Protocol, "AsyncSequence"},
    {"cJ", K::Struct, "UnownedJob"},
    {"cM", K::Class, "MainActor"},
    {"cP", K::Struct, "TaskPriority"},
    {"cS", K::Struct, "AsyncStream"},
    {"cs", K::Struct, "AsyncThrowingStream"},
    {"cT", K::Struct, "Task"},
    {"ct", K::Struct, "UnsafeCurrentTask"},
};

constexpr size_t typeCount = std::size(standardTypes);

/// The types as ready-made trees, so that reading one allocates nothing.
struct StandardNodes {
  Node module{K::Module, 0, 0, 0, std::string_view("Swift"), {}};
  Node names[typeCount];
  const Node *children[typeCount][2] = {};
  Node types[typeCount];
  /// One more than the position of each letter's type, in each of the two sets.
  uint8_t positions[2][128] = {};

  constexpr StandardNodes() {
    for (size_t i = 0; i < typeCount; ++i) {
      auto [spelling, kind, name] = standardTypes[i];
      names[i] = {K::Identifier, 0, 0, 0, name, {}};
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
