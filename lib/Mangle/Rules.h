// The grammar of symbols as data: each operator's spelling, its operands, and
// the words for it.

#ifndef WITNESS_LIB_MANGLE_RULES_H
#define WITNESS_LIB_MANGLE_RULES_H

#include "witness/Mangle/Node.h"

#include <algorithm>
#include <array>
#include <string_view>

namespace witness::mangle {

/// Where one child of an operator's node comes from.
enum class Operand : uint8_t {
  None,

  // Symbols are postfix, so most operands precede the operator and are waiting
  // on the stack.
  Identifier,
  Name,
  NameList,
  Module,
  Context,
  Entity,
  Symbol,
  Original,
  OptionalOriginal,
  Varied,
  OptionalFile,
  Labels, // Of the function type that is the next operand.
  Type,
  TypeAndFile,
  Types,
  TypeList,
  Tuple,
  BoxFields,
  Nominal,
  Protocol,
  ProtocolList,
  MemberName,
  MemberPath,
  Function,
  Result,
  Parameters,
  Annotations,
  GenericArguments,
  BoundGeneric,
  BoundOptional,
  TypeMember,
  TypePath,
  Signature,
  OptionalSignature,
  Requirements,
  RequirementList,
  DeclaredConformance,
  ConformanceRef,
  Conformance,
  ConformanceList,
  SpecializationArguments,
  Absent,

  // Immediates follow the operator's spelling.
  Index,
  FirstImmediate = Index,
  Width,
  CType,
  OperatorName,
  LocalName,
  FirstParameter,
  Parameter,
  FirstParameterMember, // These four also take member names from the stack.
  FirstParameterPath,
  ParameterMember,
  ParameterPath,
  OneParameter,
  ParameterCounts,
  Layout,
  ParameterMask,
  ResultMask,
  SubsetMasks,
  LoweredFunction,
  BridgedMethod,
  DroppedArguments,
  Pass,
  ArgumentChanges,

  // Immediates that are one of a few spellings: see `getChoices`.
  Accessor,
  FirstChoice = Accessor,
  Fixity,
  Allocation,
  DerivativeKind,
  WitnessKind,
  Representation,
  OutlinedKind,
  ErrorFlag,
  Serialized,
  ValueWitness,
};

constexpr bool isImmediate(Operand operand) {
  return operand >= Operand::FirstImmediate;
}

/// Bits of `Node::traits`.
enum Trait : uint8_t {
  /// Later parts of the symbol can refer back to the node.
  Substitutable = 1 << 0,
  /// A type that needs parentheses before `?` or `.Type`.
  Compound = 1 << 1,
  /// A type whose metatype is spelled `.Protocol`.
  ProtocolLike = 1 << 2,
  /// An annotation that is printed after the others.
  PrintedLast = 1 << 3,
  /// The operator has no node of its own, and yields its first operand.
  Forwarding = 1 << 4,
  /// A function type whose parameters an entity can give labels to.
  Labelled = 1 << 5,
  /// The type of a member that has no name to carry its file's discriminator.
  FilePrivate = 1 << 6,
  /// An annotation that is printed after the parameters, or with `PrintedLast`
  /// after the arrow.
  Effect = 1 << 7,
};

inline constexpr size_t maxOperands = 5;
inline constexpr size_t maxSpellingLength = 4;

/// In `phrase`, where N and M are the positions of operands:
///
///   %N    the operand, if present     %(N   in parentheses, if compound
///   %,N   a list, with commas         %+N   a number, plus one
///   %&N   a list, with ampersands     %|NM  N if present, or else M
///   %.N   a list, with dots           %?N   stop here unless N is present
///   %_N   then a space, if present    %~N   the protocol with that bit
///   %-N   without "Builtin."          %!    there are no words for this
///
/// Text in `%[ %]` starts with `Wording::Types`, and in `%{ %}` with `Modules`.
struct Rule {
  std::string_view spelling;
  NodeKind kind;
  std::array<Operand, maxOperands> operands;
  std::string_view phrase;
  uint8_t traits = 0;
  /// These two follow from `operands`, where the immediates come last.
  uint8_t numOperands =
      maxOperands - std::ranges::count(operands, Operand::None);
  uint8_t numStacked =
      numOperands - std::ranges::count_if(operands, isImmediate);
};

/// Returns the rule with the longest spelling that starts `text`, or null.
const Rule *findRule(llvm::StringRef text);

struct Choice {
  std::string_view spelling;
  std::string_view words;
};

/// The spellings that `operand` can have, in the order to try them.
llvm::ArrayRef<Choice> getChoices(Operand operand);

} // namespace witness::mangle

#endif // WITNESS_LIB_MANGLE_RULES_H
