// Writes and compiles the wrappers of C functions.

#include "CWrappers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

using namespace witness;
namespace fs = llvm::sys::fs;

CTypeInfo witness::infoOf(CType type) {
  static constexpr CTypeInfo all[] = {
      {"void", 0},        {"_Bool", 1},
      {"signed char", 1}, {"unsigned char", 1},
      {"short", 2},       {"unsigned short", 2},
      {"int", 4},         {"unsigned", 4},
      {"long long", 8},   {"unsigned long long", 8},
      {"_Float16", 2},    {"float", 4},
      {"double", 8},      {"long double", sizeof(long double)}};
  static_assert(std::size(all) == size_t(CType::LongDouble) + 1);
  return all[size_t(type)];
}

std::string witness::wrapperName(size_t index) {
  return "__witness_call_" + std::to_string(index);
}

std::string witness::spell(const CDeclaration &declaration) {
  Strings parameters;
  for (CParameter parameter : declaration.parameters)
    parameters.push_back(infoOf(parameter.type).spelling.str() +
                         (parameter.isPointer ? " *" : ""));
  return llvm::formatv(
      "{0} {1}({2})", infoOf(declaration.result).spelling, declaration.name,
      parameters.empty() ? "void" : llvm::join(parameters, ", "));
}

Invocation witness::clangFor(const Installation &installation,
                             ArrayRef<std::string> flags, StringRef folder) {
  // The code is optimized so that what it does shows, but it should still crash
  // or hang where a debug build does.
  return Invocation{{installation.program("clang")}, folder.str()}
      .add(flags)
      .add({"-O2", "-g0", "-w", "-fPIC", "-fno-color-diagnostics",
            "-fdiscard-value-names", "-fno-vectorize", "-fno-slp-vectorize",
            "-fno-finite-loops", "-fno-delete-null-pointer-checks",
            "-fno-strict-aliasing", "-fwrapv"});
}

std::string witness::failureOf(const absl::StatusOr<Outcome> &outcome) {
  if (!outcome.ok())
    return std::string(outcome.status().message());
  if (outcome->ending.isSuccess())
    return "";
  for (StringRef line : llvm::split(outcome->errors, '\n'))
    if (line.contains("error: "))
      return line.str();
  return "clang " + outcome->ending.describe();
}

/// The name goes into C source, so it must be no more than a name.
static std::string findFault(const CDeclaration &declaration) {
  StringRef name = declaration.name;
  constexpr size_t longestName = 1024;
  if (name.empty() || name.size() > longestName || llvm::isDigit(name[0]) ||
      !llvm::all_of(name, [](char c) {
        return llvm::isAlnum(c) || c == '_' || c == '$' || !llvm::isASCII(c);
      }))
    return "that is not a name in C";
  if (declaration.parameters.size() > maxCParameters ||
      size_t(llvm::count_if(declaration.parameters,
                            std::mem_fn(&CParameter::isPointer))) >
          maxCPointers)
    return "it has too many parameters";
  if (llvm::any_of(declaration.parameters, [](CParameter parameter) {
        return parameter.type == CType::Void;
      }))
    return "a parameter is not a scalar";
  return "";
}

static void writeWrapper(size_t index, CDeclaration declaration,
                         bool needsPrototype, raw_ostream &os) {
  os << "#line 1 \"wrapper " << index << "\"\n";
  if (needsPrototype) {
    std::string symbol = std::exchange(
        declaration.name, "__witness_callee_" + std::to_string(index));
    os << spell(declaration)
       << " __asm__(WITNESS_LABEL(__USER_LABEL_PREFIX__) \"" << symbol
       << "\");\n";
  }
  os << "void " << wrapperName(index) << "(char *__values, void *__result";
  for (size_t pointer = 0; pointer < maxCPointers; ++pointer)
    os << ", void *__pointer" << pointer;
  os << ") { ";
  if (declaration.result != CType::Void)
    os << "*(" << infoOf(declaration.result).spelling << " *)__result = ";
  // The parentheses keep a macro of the same name from being expanded.
  os << '(' << declaration.name << ")(";
  size_t pointers = 0;
  for (auto [position, parameter] : llvm::enumerate(declaration.parameters)) {
    os << (position ? ", " : "");
    if (parameter.isPointer)
      os << "__pointer" << pointers++;
    else
      os << "*(" << infoOf(parameter.type).spelling << " *)(__values + "
         << position * sizeof(CValue) << ')';
  }
  os << "); }\n";
}

namespace {
/// Each import and wrapper stands under a file name of its own, so clang's
/// errors say which to leave out of the next attempt.
class WrapperCompiler {
public:
  WrapperCompiler(const Installation &installation, CSources::Scope scope,
                  ArrayRef<CDeclaration> declarations, const std::string &stem)
      : installation(installation), scope(std::move(scope)),
        declarations(declarations), stem(stem),
        needsPrototype(declarations.size()) {}

  WrapperSource compile();

private:
  absl::StatusOr<Outcome> attempt();
  /// Whether the errors led to a change.
  bool learnFrom(StringRef errors);

  const Installation &installation;
  CSources::Scope scope;
  ArrayRef<CDeclaration> declarations;
  const std::string &stem;
  std::vector<bool> needsPrototype;
  WrapperSource result;
};
} // namespace

absl::StatusOr<Outcome> WrapperCompiler::attempt() {
  std::string text = "#define WITNESS_QUOTE(text) #text\n"
                     "#define WITNESS_LABEL(prefix) WITNESS_QUOTE(prefix)\n";
  llvm::raw_string_ostream os(text);
  for (auto [index, name] : llvm::enumerate(scope.imports))
    os << "#line 1 \"import " << index << "\"\n#pragma clang module import "
       << name << '\n';
  for (auto [index, declaration] : llvm::enumerate(declarations))
    if (result.errors[index].empty())
      writeWrapper(index, declaration, needsPrototype[index], os);
  if (absl::Status status = writeText(stem + ".c", text); !status.ok())
    return status;
  Invocation invocation = clangFor(installation, scope.flags, scope.folder);
  if (!scope.imports.empty())
    invocation.add({"-fmodule-map-file=" +
                    installation.resource("shims/module.modulemap")});
  // Headers should look as they did to swiftc.
  invocation.add({"-fmodules", "-fmodules-cache-path=" + stem + ".modules",
                  "-fblocks", "-D__swift__=60000", "-Xclang",
                  "-fmodule-feature", "-Xclang", "swift"});
  return runProgram(invocation.add(
      {"-ferror-limit=0", "-fno-spell-checking", "-MD", "-MF", stem + ".d",
       "-S", "-emit-llvm", stem + ".c", "-o", stem + ".ll"}));
}

bool WrapperCompiler::learnFrom(StringRef errors) {
  llvm::Regex pattern("^(import|wrapper) ([0-9]+):[0-9:]+ [a-z ]*error: (.*)");
  SmallVector<StringRef> groups;
  bool hasChanged = false;
  for (StringRef line : llvm::split(errors, '\n')) {
    size_t index = 0;
    if (!pattern.match(line, &groups) || !llvm::to_integer(groups[2], index))
      continue;
    StringRef message = groups[3];
    if (groups[1] == "import" && index < scope.imports.size()) {
      result.sawAllHeaders &= !message.starts_with("could not build");
      scope.imports.erase(scope.imports.begin() + index);
      return true;
    }
    if (index >= declarations.size() || !result.errors[index].empty())
      continue;
    if (message.contains("undeclared") && !needsPrototype[index])
      needsPrototype[index] = true;
    else
      result.errors[index] = message;
    hasChanged = true;
  }
  return hasChanged;
}

WrapperSource WrapperCompiler::compile() {
  for (const CDeclaration &declaration : declarations)
    result.errors.push_back(findFault(declaration));
  while (true) {
    absl::StatusOr<Outcome> outcome = attempt();
    std::string failure = failureOf(outcome);
    if (failure.empty())
      break;
    if (outcome.ok() && learnFrom(outcome->errors))
      continue;
    // The fault may be in a flag or the bridging header, and the C library's
    // functions need neither.
    result.sawAllHeaders = false;
    if (scope.flags.empty() && scope.imports.empty()) {
      result.errors.assign(declarations.size(), failure);
      break;
    }
    scope.flags = scope.imports = {};
  }
  // clang would not notice a header that changes within the same second.
  std::ignore = fs::remove_directories(stem + ".modules");
  result.inputs = readDependencies(stem + ".d", scope.folder);
  llvm::erase(result.inputs, stem + ".c");
  return std::move(result);
}

WrapperSource witness::compileWrappers(const Installation &installation,
                                       const CSources::Scope &scope,
                                       ArrayRef<CDeclaration> declarations,
                                       const std::string &stem) {
  return WrapperCompiler(installation, scope, declarations, stem).compile();
}
