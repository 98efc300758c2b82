// Makes and keeps the TypeInfo of each type that a program uses.

#ifndef WITNESS_LIB_EVAL_INTERPRETER_TYPETABLE_H
#define WITNESS_LIB_EVAL_INTERPRETER_TYPETABLE_H

#include "absl/container/node_hash_map.h"
#include "witness/Eval/Limits.h"
#include "witness/Transform/Program.h"
#include "witness/Eval/TypeInfo.h"
#include "witness/IR/Signature.h"
#include "llvm/ADT/StringMap.h"

namespace witness {

/// The generic arguments of one instance of a function.
struct Generics {
  /// The signature as it is written.
  TypeId scope;
  ArrayRef<TypeId> arguments;
};

struct FieldPosition {
  friend bool operator==(FieldPosition, FieldPosition) = default;

  uint32_t index = 0, count = 0;
  /// Whether it is one of several cases of an enum that share a name.
  bool isOverloaded = false;
};

class TypeTable {
public:
  explicit TypeTable(Program &program)
      : program(program), context(program.context) {}

  /// The type is canonical, or none.
  const TypeInfo &describe(TypeId type);
  const TypeInfo &tangentOf(const TypeInfo &type);
  /// The type of a function with these generic arguments.
  const TypeInfo &describeFunction(TypeId type, ArrayRef<TypeId> arguments);

  /// Makes a type that is written in a function concrete. Gives none on
  /// failure.
  TypeId instantiate(TypeId written, const Generics &generics);

  /// Where the property that `member` names, as in `Point.x`, is stored.
  std::optional<FieldPosition> findField(NameId member);

  /// Whether this is the library's class that holds an array's elements.
  bool isArrayStorage(TypeId type);

  /// Generic arguments that meet the requirements of all the signatures.
  std::optional<SmallVector<TypeId>> chooseArguments(ArrayRef<TypeId> scopes);

  TypeId named(StringRef name, ArrayRef<TypeId> arguments = {}) {
    return context.getNamed(context.getName(name), arguments);
  }

private:
  TypeId substitute(TypeId type, const Signature &signature,
                    ArrayRef<TypeId> arguments);
  TypeId memberType(TypeId base, NameId name);
  void fill(TypeInfo &info);
  void fillNominal(TypeInfo &info);
  void fillFunction(TypeInfo &info);
  void fillDeclared(TypeInfo &info, const NominalInstance &instance);
  void fillStandard(TypeInfo &info, ArrayRef<TypeId> arguments);
  void fillSequence(TypeInfo &info, StringRef name, ArrayRef<TypeId> arguments);
  // These two are empty if they are not known.
  llvm::StringMap<FieldPosition> fieldsOf(StringRef owner);
  SmallVector<StringRef> declaredFieldsOf(StringRef owner);
  /// The program's types that have the name of one of StandardLayouts.def, or
  /// of a standard number or vector.
  ArrayRef<const Declaration *> homonymsOf(StringRef name);
  bool conforms(const TypeInfo &type, TypeId bound);

  Program &program;
  Context &context;
  absl::node_hash_map<TypeId, TypeInfo> infos;
  absl::flat_hash_map<TypeId, const TypeInfo *> tangents;
  /// By the name of their owner, and then by their own.
  llvm::StringMap<llvm::StringMap<FieldPosition>> fields;
  llvm::StringMap<SmallVector<const Declaration *, 1>> homonyms;
  unsigned depth = 0;
  /// The types that the outermost `describe` has led to.
  unsigned numDescribed = 0;
};

/// The `b` of `A.b!enumelt` and of `A."b"`.
StringRef baseNameOfMember(StringRef member);

/// A nominal type's qualified name, without generic arguments.
std::string qualifiedNameOf(const Context &context, TypeId type);

/// Whether the type passes the test, or one that its values hold outside of
/// objects. Also true if there are too many to ask.
bool anyPartOf(const TypeInfo &type, function_ref<bool(const TypeInfo &)> test);

} // namespace witness

#endif // WITNESS_LIB_EVAL_INTERPRETER_TYPETABLE_H
