// Writes the Swift file that registers the exported derivatives.

#include "Boundary.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Runtime/Runtime.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;
using namespace witness::lower;
using llvm::formatv;

namespace {
class SwiftInterface {
public:
  SwiftInterface(ModuleLowering &lowering, const Boundary &boundary,
                 raw_ostream &os)
      : lowering(lowering), boundary(boundary), os(os) {}

  void write(ArrayRef<ExportedSource> sources);

private:
  using Texts = SmallVector<std::string>;

  std::string nameOf(TypeId type) const {
    return spell(lowering.context, type);
  }
  std::string declare(const Entry::Parameter &parameter) const {
    return (parameter.isInout ? "inout " : "") + nameOf(parameter.type);
  }
  std::string tupleOf(ArrayRef<TypeId> types) const;

  void writeSupport(ArrayRef<ExportedSource> sources);
  void writeEntry(const Entry &entry, bool isMap);
  /// `names` are those of the entry's parameters. Gives the results' texts.
  Texts writeCall(const Entry &entry, bool isMap, ArrayRef<std::string> names,
                  StringRef indent);
  void writeDerivative(const ExportedFunction &function,
                       const ExportedDerivative &derivative);

  ModuleLowering &lowering;
  const Boundary &boundary;
  raw_ostream &os;
};
} // namespace

static std::string parenthesize(ArrayRef<std::string> texts) {
  return "(" + llvm::join(texts, ", ") + ")";
}

static std::string asTuple(ArrayRef<std::string> texts) {
  return texts.size() == 1 ? texts[0] : parenthesize(texts);
}

/// Any other keyword may be a label as it is.
static std::string asLabel(const std::string &label) {
  if (llvm::is_contained({"inout", "let", "var"}, StringRef(label)))
    return "`" + label + "`";
  return label.empty() ? "_" : label;
}

static std::string asLiteral(StringRef text) {
  std::string literal = "\"";
  for (char c : text)
    if (c == '"' || c == '\\' || (llvm::isASCII(c) && !llvm::isPrint(c)))
      literal += "\\u{" + llvm::utohexstr(c) + "}";
    else
      literal += c;
  return literal + '"';
}

std::string SwiftInterface::tupleOf(ArrayRef<TypeId> types) const {
  return asTuple(
      Texts(llvm::map_range(types, [&](TypeId type) { return nameOf(type); })));
}

void SwiftInterface::writeSupport(ArrayRef<ExportedSource> sources) {
  os << R"(
@_silgen_name(")"
     << boundary.prefix << R"(release")
private func witnessRelease(_: OpaquePointer)
@_silgen_name(")"
     << boundary.prefix << R"(check_source")
private func witnessCheck(
  _: UnsafePointer<CChar>, _: UnsafePointer<CChar>, _: UnsafePointer<CChar>, _: UInt64)

/// The native code reads the arguments' arrays in place, for as long as this lives.
private final class WitnessMap<Arguments> {
  let handle: OpaquePointer
  let arguments: Arguments

  init(_ handle: OpaquePointer, keeping arguments: Arguments) {
    self.handle = handle
    self.arguments = arguments
  }
  deinit { witnessRelease(handle) }
}

@inline(__always)
private func witnessReceive<Outputs, Returned>(
  _ call: (UnsafeMutablePointer<Outputs>) -> Returned
) -> (Outputs, Returned) {
  withUnsafeTemporaryAllocation(of: Outputs.self, capacity: 1) {
    let returned = call($0.baseAddress!)
    return ($0.baseAddress!.move(), returned)
  }
}

/// The native code initializes the elements.
private func witnessStorage<Element>(for _: Element.Type, _ count: Int) -> UnsafeMutableRawPointer {
  let array = [Element](unsafeUninitializedCapacity: count) { $1 = count }
  return Unmanaged.passRetained(unsafeBitCast(array, to: AnyObject.self)).toOpaque()
}

private typealias WitnessAllocator = @convention(c) (Int, Int) -> UnsafeMutableRawPointer

/// Its first use checks that the native code still fits the sources.
private let witnessAllocator: WitnessAllocator = {
)";
  for (const ExportedSource &source : sources) {
    size_t hash = 0;
    for (char byte : source.text)
      hash = witnessRtHashByte(hash, byte);
    os << formatv("  witnessCheck(#filePath, {0}, {1}, {2:x})\n",
                  asLiteral(source.relativePath),
                  asLiteral(source.absolutePath), hash);
  }
  llvm::SetVector<TypeId, SmallVector<TypeId>, absl::flat_hash_set<TypeId>>
      sized;
  for (TypeId array : boundary.arrays)
    sized.insert(lowering.types.arrayElementOf(array));
  for (const ExportedFunction &function : boundary.functions)
    for (const Entry::Parameter &parameter :
         function.derivatives[0].function.parameters)
      sized.insert(parameter.type);
  for (TypeId type : sized)
    os << formatv("  if MemoryLayout<{0}>.size != {1} {{ fatalError(\"the "
                  "derivatives are stale\") }\n",
                  nameOf(type), lowering.layouts.of(type).size);
  os << "  return { kind, count in\n    switch kind {\n";
  for (auto [index, array] : llvm::enumerate(boundary.arrays))
    os << formatv("    case {0}: return witnessStorage(for: {1}.self, count)\n",
                  index, nameOf(lowering.types.arrayElementOf(array)));
  os << "    default: fatalError()\n    }\n  }\n}()\n";
}

void SwiftInterface::writeEntry(const Entry &entry, bool isMap) {
  Texts parameters{"_: UnsafeMutablePointer<" + tupleOf(entry.outputs()) + ">"};
  for (const Entry::Parameter &parameter : entry.parameters)
    parameters.push_back("_: inout " + nameOf(parameter.type));
  if (isMap)
    parameters.emplace_back("_: OpaquePointer");
  parameters.emplace_back("_: WitnessAllocator");
  os << formatv("@_silgen_name(\"{0}\")\nprivate func {0}{1}{2}\n",
                entry.symbol, parenthesize(parameters),
                isMap ? "" : " -> OpaquePointer");
}

SwiftInterface::Texts SwiftInterface::writeCall(const Entry &entry, bool isMap,
                                                ArrayRef<std::string> names,
                                                StringRef indent) {
  Texts copies, arguments{"$0"}, outputs;
  for (auto [index, name] : llvm::enumerate(names)) {
    copies.push_back("copy" + std::to_string(index));
    arguments.push_back("&" + copies.back());
    os << indent << "var " << copies.back() << " = " << name << '\n';
  }
  if (isMap)
    arguments.emplace_back("map.handle");
  arguments.emplace_back("witnessAllocator");
  for (size_t index = 0; index < entry.outputs().size(); ++index)
    outputs.push_back("output" + std::to_string(index));
  os << formatv("{0}let ({1}, {2}) = witnessReceive {{ {3}{4} }\n", indent,
                outputs.empty() ? "_" : asTuple(outputs),
                isMap ? "_" : "handle", entry.symbol, parenthesize(arguments));
  os << indent
     << (isMap ? "Swift.withExtendedLifetime(map) {}\n"
               : "let map = WitnessMap(handle, keeping: " + asTuple(copies) +
                     ")\n");
  size_t next = entry.results.size();
  for (auto [parameter, name] : llvm::zip(entry.parameters, names))
    if (parameter.isInout)
      os << indent << name << " = " << outputs[next++] << '\n';
  outputs.resize(entry.results.size());
  return outputs;
}

/// SIL has the tangent of `self` last, and Swift first.
template <typename T>
static SmallVector<T> inSwiftOrder(ArrayRef<T> items, bool endsWithSelf) {
  SmallVector<T> ordered(items);
  if (endsWithSelf)
    std::rotate(ordered.begin(), ordered.end() - 1, ordered.end());
  return ordered;
}

void SwiftInterface::writeDerivative(const ExportedFunction &function,
                                     const ExportedDerivative &derivative) {
  using enum ExportedFunction::Kind;
  const Entry &entry = derivative.function, &map = derivative.map;
  size_t numLabels = function.labels.size();
  bool isPullback = derivative.kind == DerivativeKind::VJP,
       isMethod = entry.parameters.size() > numLabels,
       isMutating = isMethod && entry.parameters.back().isInout,
       hasSelf = isMethod && function.differentiated.back() == numLabels;

  std::string original = function.kind == Function || function.kind == Property
                             ? "`" + function.baseName + "`"
                             : function.baseName,
              labels;
  Texts names, parameters, indices, seeds, seedTypes;
  for (auto [index, label] : llvm::enumerate(function.labels)) {
    std::string written = function.kind == Operator ? "_" : asLabel(label);
    labels += written + ":";
    names.push_back("argument" + std::to_string(index));
    parameters.push_back(written + " " + names.back() + ": " +
                         declare(entry.parameters[index]));
  }
  if (isMethod)
    names.emplace_back("self");
  if (numLabels && function.kind != Operator)
    original += "(" + labels + ")";
  for (uint32_t index : inSwiftOrder(function.differentiated, hasSelf))
    indices.push_back(index == numLabels ? "self" : std::to_string(index));
  for (auto [index, parameter] : llvm::enumerate(map.parameters)) {
    seeds.push_back("tangent" + std::to_string(index));
    seedTypes.push_back(declare(parameter));
  }
  bool takesSelf = hasSelf && !isPullback,
       givesSelf = hasSelf && isPullback && !isMutating;

  std::string indent = function.owner ? "  " : "";
  if (function.owner)
    os << "extension " << nameOf(function.owner) << " {\n";
  if (!derivative.isHandWritten)
    os << indent << "@derivative(of: " << original
       << ", wrt: " << asTuple(indices) << ")\n";
  os << formatv("{0}{1}{2}func {3}{4}{5}{6}\n", indent, function.access,
                function.isStatic ? "static "
                : isMutating      ? "mutating "
                                  : "",
                function.stem, derivative.isHandWritten ? "Native" : "",
                spell(derivative.kind).upper(), parenthesize(parameters));
  os << formatv("{0}  -> (value: {1}, {2}: {3} -> {4})\n{0}{{\n", indent,
                tupleOf(entry.results),
                isPullback ? "pullback" : "differential",
                parenthesize(inSwiftOrder<std::string>(seedTypes, takesSelf)),
                tupleOf(inSwiftOrder<TypeId>(map.results, givesSelf)));
  Texts value = writeCall(entry, /*isMap=*/false, names, indent + "  ");
  os << formatv("{0}  return ({1}, {{ {2} in\n", indent, asTuple(value),
                llvm::join(inSwiftOrder<std::string>(seeds, takesSelf), ", "));
  Texts tangents = writeCall(map, /*isMap=*/true, seeds, indent + "    ");
  os << formatv("{0}    return {1}\n{0}  })\n{0}}\n", indent,
                asTuple(inSwiftOrder<std::string>(tangents, givesSelf)));
  if (function.owner)
    os << "}\n";
}

void SwiftInterface::write(ArrayRef<ExportedSource> sources) {
  const Context &context = lowering.context;
  os << exportedBanner
     << " Build it with the sources, and link Derivatives.o.\n\n#if !"
     << exportingCondition << "\nimport _Differentiation\n";
  for (const Declaration &declaration : lowering.module.declarations())
    if (declaration.kind == DeclarationKind::Import && declaration.name &&
        !llvm::is_contained(
            {"Builtin", "Swift", "SwiftShims", "_Differentiation"},
            context[declaration.name]))
      os << context[declaration.text] << '\n';
  for (const ExportedFunction &function : boundary.functions)
    for (const ExportedDerivative &derivative : function.derivatives) {
      os << '\n';
      writeDerivative(function, derivative);
      os << '\n';
      writeEntry(derivative.function, /*isMap=*/false);
      writeEntry(derivative.map, /*isMap=*/true);
    }
  writeSupport(sources);
  os << "#endif\n";
}

std::string lower::writeSwiftInterface(ModuleLowering &lowering,
                                       const Boundary &boundary,
                                       ArrayRef<ExportedSource> sources) {
  std::string text;
  llvm::raw_string_ostream os(text);
  SwiftInterface(lowering, boundary, os).write(sources);
  return text;
}
