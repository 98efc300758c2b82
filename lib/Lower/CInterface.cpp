// Writes the C header for the exported derivatives.

#include "Boundary.h"
#include "witness/IR/TypePrinter.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;
using namespace witness::lower;
using llvm::formatv;

namespace {
class CInterface {
public:
  CInterface(ModuleLowering &lowering, const Boundary &boundary,
             raw_ostream &os)
      : lowering(lowering), boundary(boundary), os(os) {}

  void write();

private:
  /// Empty unless C has the type built in.
  std::string scalarOf(TypeId type);
  std::string nameOf(TypeId type);
  /// The library's structs with one field stand for that field.
  TypeId unwrap(TypeId type);
  std::string fieldsOf(TypeId type, const std::string &prefix,
                       NameScope &scope);
  std::string declareField(TypeId type, const std::string &name,
                           NameScope &scope);
  void writeStruct(const std::string &name, TypeId type);
  void writeEntry(const Entry &entry, const std::string &name, bool isMap);

  ModuleLowering &lowering;
  const Boundary &boundary;
  raw_ostream &os;
  Context &context = lowering.context;
  opt::Types &types = lowering.types;
  const std::string &module = boundary.functions.front().module;
  NameScope fileScope;
  absl::flat_hash_map<TypeId, std::string> structNames;
};
} // namespace

static std::string asIdentifier(StringRef text) {
  std::string name;
  for (char c : text)
    if (llvm::isAlnum(c) || !llvm::isASCII(c))
      name += c;
    else if (!name.empty() && name.back() != '_')
      name += '_';
  if (!name.empty() && llvm::isDigit(name.front()))
    name.insert(0, "_");
  return StringRef(name).rtrim('_').str();
}

/// The keywords of C and C++, and the macros of their usual headers, that a
/// Swift program may use as names.
static std::string avoidKeywords(const std::string &name) {
  static constexpr StringRef keywords =
      " alignas alignof and and_eq asm auto bitand bitor bool break case catch"
      " char class co_await co_return co_yield compl complex concept const"
      " const_cast consteval constexpr constinit continue decltype default"
      " delete do double dynamic_cast else enum errno explicit export extern"
      " false float for friend goto I if inline int linux long mutable"
      " namespace new noexcept not not_eq NULL nullptr operator or or_eq "
      "private"
      " protected public register reinterpret_cast requires restrict return"
      " short signed sizeof static static_assert static_cast stderr stdin "
      "stdout"
      " struct switch template this thread_local throw true try typedef typeid"
      " typename typeof union unix unsigned using virtual void volatile while"
      " xor xor_eq ";
  return keywords.contains(" " + name + " ") ? name + "_" : name;
}

TypeId CInterface::unwrap(TypeId type) {
  std::optional<ArrayRef<TypeId>> parts = types.partsOf(type);
  return parts && parts->size() == 1 && !types.arrayElementOf(type) &&
                 !types.laneOf(parts->front()) &&
                 lowering.specializer.isFromLibrary(type) &&
                 !context[context[type].name()].starts_with("SIMD")
             ? unwrap(parts->front())
             : type;
}

std::string CInterface::scalarOf(TypeId type) {
  type = unwrap(type);
  if (types.arrayElementOf(type))
    return "WitnessArray *";
  std::optional<ArrayRef<TypeId>> parts = types.partsOf(type);
  TypeId builtin = parts && parts->size() == 1 ? parts->front() : type;
  std::optional<ScalarType> number = ScalarType::of(context, builtin);
  if (!number)
    return "";
  if (number->isFloat)
    return number->width == 16   ? "_Float16 "
           : number->width == 32 ? "float "
           : number->width == 64 ? "double "
                                 : "long double ";
  bool isUnsigned = context[context[type].name()].starts_with("U");
  if (number->width > 64)
    return isUnsigned ? "__uint128_t " : "__int128_t ";
  return number->width == 1 ? "bool "
                            : formatv("{0}int{1}_t ", isUnsigned ? "u" : "",
                                      unsigned(number->width))
                                  .str();
}

/// It ends in a space or a star.
std::string CInterface::nameOf(TypeId type) {
  if (std::string scalar = scalarOf(type); !scalar.empty())
    return scalar;
  type = unwrap(type);
  auto [entry, isNew] = structNames.try_emplace(type);
  if (isNew)
    entry->second =
        fileScope.claim(module + "_" + asIdentifier(spell(context, type)));
  return entry->second + " ";
}

/// The lines that declare what a struct holds, after a prefix.
std::string CInterface::fieldsOf(TypeId type, const std::string &prefix,
                                 NameScope &scope) {
  const MemoryLayout &layout = lowering.layouts.of(type);
  std::optional<ArrayRef<TypeId>> parts = types.partsOf(type);
  std::string fields;
  if (types.isVector(type))
    fields = formatv("  {0}{1}[{2}];\n", scalarOf(layout.part(0).layout->type),
                     scope.claim(prefix + "lanes"), layout.count);
  else if (!parts)
    fields = formatv("  unsigned char {0}[{1}];\n",
                     scope.claim(prefix + "bytes"), layout.size);
  else if (parts->size() == 1 && lowering.specializer.isFromLibrary(type) &&
           scalarOf(parts->front()).empty())
    return fieldsOf(parts->front(), prefix, scope);
  else
    for (auto [index, part] : llvm::enumerate(*parts)) {
      const Aggregate *aggregate = lowering.specializer.rules.aggregateOf(type);
      std::string name = aggregate
                             ? asIdentifier(aggregate->members[index].name)
                             : "element" + std::to_string(index);
      fields += declareField(part, prefix + name, scope);
    }
  if (size_t end = fields.find(';');
      end != std::string::npos && (!parts || !prefix.empty()))
    fields.insert(
        end, formatv(" __attribute__((aligned({0})))", layout.alignment).str());
  return fields;
}

/// Swift puts the next field in a struct's padding, so such a struct is spelled
/// out.
std::string CInterface::declareField(TypeId type, const std::string &name,
                                     NameScope &scope) {
  const MemoryLayout &layout = lowering.layouts.of(type);
  if (!layout.size)
    return "";
  return layout.size == layout.stride()
             ? "  " + nameOf(type) + scope.claim(avoidKeywords(name)) + ";\n"
             : fieldsOf(type, name + "_", scope);
}

/// The header of another run may have it too.
void CInterface::writeStruct(const std::string &name, TypeId type) {
  NameScope scope;
  std::string fields = fieldsOf(type, "", scope);
  os << formatv("\n#ifndef WITNESS_HAS_{0}\n#define WITNESS_HAS_{0}\ntypedef "
                "struct {0} {{\n{1}} {0};\n#endif\n",
                name, fields.empty() ? "  char unused;\n" : fields);
}

void CInterface::writeEntry(const Entry &entry, const std::string &name,
                            bool isMap) {
  SmallVector<TypeId> outputs = entry.outputs();
  std::string output = outputs.empty() ? "void " : nameOf(outputs[0]);
  if (outputs.size() > 1) {
    output = fileScope.claim(name + "_outputs");
    writeStruct(output, context.getTuple(outputs));
    output += ' ';
  }
  NameScope scope;
  std::string arguments = scope.claim("outputs"), map = scope.claim("map"),
              parameters = output + "*" + arguments;
  for (auto [index, parameter] : llvm::enumerate(entry.parameters)) {
    std::string own = asIdentifier(parameter.name);
    own = scope.claim(own.empty() ? (isMap ? "tangent" : "argument") +
                                        std::to_string(index)
                                  : avoidKeywords(own));
    parameters += ", " + nameOf(parameter.type) + "const *" + own;
    arguments += ", " + own;
  }
  if (isMap) {
    parameters += ", WitnessMap *" + map;
    arguments += ", " + map;
  }
  os << formatv("\n{0}{1}({2}, WitnessAllocator *);\nstatic inline {0}{3}({2}) "
                "{{\n  {4}{1}({5}, {6}allocate);\n}\n",
                isMap ? "void " : "WitnessMap *", entry.symbol, parameters,
                name, isMap ? "" : "return ", arguments, boundary.prefix);
}

void CInterface::write() {
  os << exportedBanner
     << formatv(" Link Derivatives.o and the maths library.\n\n"
                "#ifndef {0}H\n#define {0}H\n",
                StringRef(boundary.prefix).upper())
     << R"(
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef WITNESS_HAS_WitnessArray
#define WITNESS_HAS_WitnessArray
// The elements follow. Each array, also one among the outputs, is the caller's to `free`.
typedef struct WitnessArray {
  uintptr_t zeros[2];
  intptr_t count;
  uintptr_t twiceCapacity;
} WitnessArray;
// A pullback or a differential. It reads the arrays of its arguments until it is released.
typedef struct WitnessMap WitnessMap;
typedef WitnessArray *WitnessAllocator(intptr_t kind, intptr_t count);

static inline WitnessArray *witness_array_create(size_t stride, intptr_t count) {
  WitnessArray *array = (WitnessArray *)malloc(sizeof(WitnessArray) + stride * (size_t)count);
  if (!array)
    abort();
  array->zeros[0] = array->zeros[1] = 0;
  array->count = count;
  array->twiceCapacity = 2 * (uintptr_t)count;
  return array;
}
static inline void *witness_array_elements(WitnessArray *array) { return array + 1; }
#endif
)";
  for (TypeId type : boundary.types)
    if (scalarOf(type).empty() && unwrap(type) == type && !types.isVector(type))
      writeStruct(StringRef(nameOf(type)).rtrim().str(), type);

  std::string strides;
  for (TypeId array : boundary.arrays)
    strides += std::to_string(
                   lowering.layouts.of(types.arrayElementOf(array)).stride()) +
               ", ";
  os << formatv(
      "\nstatic inline WitnessArray *{0}allocate(intptr_t kind, intptr_t "
      "count) {{\n  static const size_t strides[] = {{{1}0};\n"
      "  return witness_array_create(strides[kind], count);\n}\nvoid "
      "{0}release(WitnessMap *);\n",
      boundary.prefix, strides);
  for (const ExportedFunction &function : boundary.functions) {
    std::string name = fileScope.claim(
        module + "_" +
        asIdentifier(
            (function.owner ? spell(context, function.owner) + "_" : "") +
            function.stem));
    for (const ExportedDerivative &derivative : function.derivatives) {
      writeEntry(derivative.function, name + "_" + spell(derivative.kind).str(),
                 /*isMap=*/false);
      writeEntry(derivative.map,
                 name + (derivative.kind == DerivativeKind::VJP
                             ? "_pullback"
                             : "_differential"),
                 /*isMap=*/true);
    }
    os << formatv("\nstatic inline void {0}_release(WitnessMap *map) {{ "
                  "{1}release(map); }\n",
                  name, boundary.prefix);
  }
  os << "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n";
}

std::string lower::writeCInterface(ModuleLowering &lowering,
                                   const Boundary &boundary) {
  std::string text;
  llvm::raw_string_ostream os(text);
  CInterface(lowering, boundary, os).write();
  return text;
}
