// The functions through which Swift and C call lowered derivatives.
//
// An entry takes the address of its outputs, that of each parameter, the linear
// map if it calls one, and a function that allocates the caller's arrays. It
// only reads the parameters. That of a derivative returns the linear map.

#ifndef WITNESS_LIB_LOWER_BOUNDARY_H
#define WITNESS_LIB_LOWER_BOUNDARY_H

#include "ModuleLowering.h"
#include "witness/Lower/Export.h"

namespace witness::lower {

struct Entry {
  struct Parameter {
    TypeId type;
    std::string name;
    bool isInout = false;
  };

  /// The results, and then the new values of the inout parameters.
  SmallVector<TypeId> outputs() const {
    SmallVector<TypeId> all{ArrayRef(results)};
    for (const Parameter &parameter : parameters)
      if (parameter.isInout)
        all.push_back(parameter.type);
    return all;
  }

  std::string symbol;
  /// In SIL's order, so `self` is last. A metatype is left out.
  SmallVector<Parameter, 4> parameters;
  SmallVector<TypeId, 2> results;
};

struct ExportedDerivative {
  DerivativeKind kind;
  bool isHandWritten;
  const opt::Routine *routine;
  const Call *mapType;
  Entry function, map;
};

struct ExportedFunction {
  enum class Kind : uint8_t {
    Function,
    Operator,
    Initializer,
    Property,
    Subscript
  };

  Kind kind;
  std::string module, baseName;
  /// The base name as an identifier. No other function of its owner has it.
  std::string stem;
  SmallVector<std::string> labels;
  /// None for a function at the top level.
  TypeId owner;
  bool isStatic = false;
  /// What its derivatives are declared with. Empty, or ends in a space.
  StringRef access;
  ArrayRef<uint32_t> differentiated;
  SmallVector<ExportedDerivative, 2> derivatives;
};

struct Boundary {
  /// Of all symbols.
  std::string prefix;
  std::vector<ExportedFunction> functions;
  /// The allocator takes a position in this list, and a count.
  SmallVector<TypeId> arrays;
  /// All that cross, and their parts, each after its own.
  SmallVector<TypeId> types;
};

/// Gives out each name of one scope once.
class NameScope {
public:
  /// The name itself if it is free, and else with a number.
  std::string claim(const std::string &wanted) {
    std::string name = wanted;
    for (unsigned number = 2; !taken.insert(name).second; ++number)
      name = wanted + std::to_string(number);
    return name;
  }

private:
  llvm::StringSet<> taken;
};

/// swiftc wants a derivative to be declared with the access that its original
/// is, such as `public `. The linkage tells only what that comes to.
StringRef findDeclaredAccess(ModuleLowering &lowering,
                             const ExportedFunction &function, Linkage linkage);

std::string writeSwiftInterface(ModuleLowering &lowering,
                                const Boundary &boundary,
                                ArrayRef<ExportedSource> sources);
std::string writeCInterface(ModuleLowering &lowering, const Boundary &boundary);

} // namespace witness::lower

#endif // WITNESS_LIB_LOWER_BOUNDARY_H
