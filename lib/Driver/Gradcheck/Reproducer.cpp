// Spells a failure's point, and the session's options, for `witness-opt run`.

#include "Reproducer.h"
#include "witness/Link/Names.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Queries.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

static std::string quoteForShell(StringRef word) {
  if (!word.empty() && llvm::all_of(word, [](char c) {
        return llvm::isAlnum(c) || StringRef("+-./_=,").contains(c);
      }))
    return word.str();
  return "'" + llvm::join(llvm::split(word, '\''), "'\\''") + "'";
}

SmallVector<NameId> Reproducers::findNamesakes(const Module &module,
                                               const Finding &failure) {
  const Context &context = module.context;
  Demangler demangler(SymbolForms::Linker);
  auto baseNameOf = [&](NameId symbol) {
    const mangle::Node *root = demangler.parse(context[symbol]);
    return root ? mangle::getBaseName(*root) : context[symbol];
  };
  auto [entry, isNew] = symbols.try_emplace(&module);
  if (isNew)
    for (const Function &function : module.functions())
      entry->second[baseNameOf(function.name)].push_back(function.name);
  return matchSymbols(
      context, entry->second[baseNameOf(failure.check.witness->original.name)],
      failure.name);
}

std::string Reproducers::of(const Finding &failure) {
  Context &context = session.context;
  const WitnessCheck &check = failure.check;
  const GradientFault &fault = *check.fault;
  const Witness &witness = check.witness.item;
  const SessionOptions &options = session.options;
  Provider &provider = program.providerOf(check.witness.module);
  bool isCompiled = session.isCompiled(provider);
  // The files of compiled modules are in the cache, and are not for users.
  std::vector<std::string> files =
      isCompiled ? options.inputs
                 : std::vector<std::string>{
                       provider.file == "<stdin>" ? "-" : provider.file};
  if (isCompiled && files.size() > 1)
    llvm::erase_if(files,
                   [](StringRef file) { return !file.ends_with(".swift"); });
  std::string name = failure.name;
  // The name that people know, unless it is overloaded.
  if (!llvm::is_contained(program.inputs, check.witness.module) ||
      !llvm::equal(findNamesakes(*check.witness.module, failure),
                   ArrayRef(witness.original.name)) ||
      name.starts_with("-") ||
      (isCompiled && llvm::count_if(program.inputs, [&](const Module *input) {
                       return !findNamesakes(*input, failure).empty();
                     }) > 1))
    name = context[witness.original.name];
  std::vector<std::string> words = {"witness-opt", "run"};
  llvm::append_range(words, files);
  words.push_back(name);
  llvm::copy_if(fault.arguments, std::back_inserter(words),
                [](StringRef argument) { return !argument.empty(); });
  words.emplace_back(fault.derivative == DerivativeKind::VJP
                         ? "--gradient"
                         : "--differential");
  for (const std::string &seed : fault.seeds)
    words.push_back("--seed=" + seed);
  if (program.findDefinitions(witness.original.name).size() > 1)
    for (auto [flag, subset] :
         {std::pair("parameters", witness.configuration.parameters),
          {"results", witness.configuration.results}})
      words.push_back(llvm::formatv("--{0}={1:$[,]}", flag,
                                    llvm::iterator_range(context[subset])));
  for (const std::string &path :
       llvm::concat<const std::string>(options.inputs, options.searchPath))
    if (!llvm::is_contained(files, path) && path != "-")
      words.insert(words.end(), {"-I", path});
  if (!options.moduleName.empty())
    words.push_back("--module-name=" + options.moduleName);
  if (!options.toolchain.empty())
    words.push_back("--toolchain=" + options.toolchain);
  for (const std::string &flag : options.swiftcFlags)
    words.insert(words.end(), {"-Xswiftc", flag});
  if (options.noVerify || hasFaultyFunctions)
    words.emplace_back("--no-verify");
  if (options.allowUnknownInstructions)
    words.emplace_back("--allow-unknown-instructions");
  return llvm::join(llvm::map_range(words, quoteForShell), " ");
}
