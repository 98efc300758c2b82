// Reads SIL function types, which spell out the convention of every value.

#include "Parser.h"

#include "llvm/ADT/STLExtras.h"

namespace witness::mangle {

using K = NodeKind;

constexpr Choice escaping[] = {{"e", "@escaping "}};
constexpr Choice isolations[] = {{"A", "@isolated(any) "}};
constexpr Choice differentiabilities[] = {
    {"d", "@differentiable "},
    {"l", "@differentiable(_linear) "},
    {"f", "@differentiable(_forward) "},
    {"r", "@differentiable(reverse) "},
};
constexpr Choice calleeConventions[] = {
    {"g", "@callee_guaranteed "},
    {"y", "@callee_unowned "},
    {"x", "@callee_owned "},
    {"t", "@convention(thin) "},
};
constexpr Choice loweredRepresentations[] = {
    {"B", "@convention(block) "},   {"C", "@convention(c) "},
    {"M", "@convention(method) "},  {"O", "@convention(objc_method) "},
    {"K", "@convention(closure) "}, {"W", "@convention(witness_method) "},
};
constexpr Choice foreignRepresentations[] = {{"zB", "block"}, {"zC", "c"}};
constexpr Choice coroutines[] = {
    {"A", "@yield_once "},
    {"I", "@yield_once_2 "},
    {"G", "@yield_many "},
};
constexpr Choice sendable[] = {{"h", "@Sendable "}};
constexpr Choice async[] = {{"H", "@async "}};
constexpr Choice sendingResult[] = {{"T", "sending "}};

constexpr Choice parameterConventions[] = {
    {"y", "@unowned "},
    {"n", "@in_guaranteed "},
    {"g", "@guaranteed "},
    {"x", "@owned "},
    {"i", "@in "},
    {"l", "@inout "},
    {"b", "@inout_aliasable "},
    {"c", "@in_constant "},
    {"X", "@in_cxx "},
    {"e", "@deallocating "},
    {"v", "@pack_owned "},
    {"p", "@pack_guaranteed "},
    {"m", "@pack_inout "},
};
constexpr Choice parameterFlags[] = {
    {"T", "sending "},
    {"I", "isolated "},
    {"L", "sil_implicit_leading_param "},
};
constexpr Choice resultConventions[] = {
    {"d", "@unowned "},
    {"r", "@out "},
    {"o", "@owned "},
    {"u", "@unowned_inner_pointer "},
    {"a", "@autoreleased "},
    {"k", "@pack_out "},
    {"l", "@guaranteed_address "},
    {"g", "@guaranteed "},
    {"m", "@inout "},
};
constexpr Choice noDerivative[] = {{"w", "@noDerivative "}};

const Node *Parser::readLoweredAttributes() {
  NodeVector words = {readChoice(escaping), readChoice(isolations),
                      readChoice(differentiabilities),
                      require(readChoice(calleeConventions))};
  if (const Node *language = readChoice(foreignRepresentations))
    words.push_back(makePhrase("@convention(%0, mangledCType: \"%1\") ",
                               {language, readImmediate(Operand::CType)}));
  else
    words.push_back(readChoice(loweredRepresentations));
  words.append(
      {readChoice(coroutines), readChoice(sendable), readChoice(async)});
  return makeList(words);
}

/// Returns the words that go before the type of a value, or null.
const Node *Parser::readConvention(llvm::ArrayRef<Choice> conventions,
                                   llvm::ArrayRef<Choice> flags) {
  const Node *convention = readChoice(conventions);
  if (!convention)
    return nullptr;
  NodeVector words = {convention, readChoice(noDerivative)};
  for (const Choice &flag : flags)
    if (const Node *word = readChoice(flag))
      words.push_back(word);
  // The compiler prints none of them when there are several flags.
  return words.size() > 3 ? convention : makeList(words);
}

/// type ::= type* (signature 'y' type*)? signature? ('y' type*)? 'I' 's'? 'I'?
///          'P'? attributes parameter* result* ('Y' parameter)* ('z' result)?
///          '_'
const Node *Parser::readLoweredFunction() {
  auto popSubstitutions = [&]() -> const Node * {
    const Node *levels = popOperand(Operand::GenericArguments, nullptr);
    return levels && levels->children.size() == 1 ? levels->child(0) : fail();
  };
  const Node *pattern = nullptr, *patternArguments = nullptr;
  if (consume('s')) {
    patternArguments = makePhrase(" for <%0>", popSubstitutions());
    pattern = makePhrase("@substituted %0 ", require(popIf(K::Signature)));
  }
  const Node *arguments = nullptr;
  if (consume('I'))
    arguments = makePhrase(" for <%0>", popSubstitutions());
  const Node *signature = popIf(K::Signature);
  consume('P');
  const Node *attributes = readLoweredAttributes();
  const Node *sending = readChoice(sendingResult);

  NodeVector values;
  while (const Node *words =
             readConvention(parameterConventions, parameterFlags))
    values.push_back(words);
  size_t parameterCount = values.size();
  while (const Node *words = readConvention(resultConventions, {}))
    values.push_back(words);
  while (consume('Y'))
    values.push_back(makePhrase(
        "@yields %0", require(readConvention(parameterConventions, {}))));
  if (consume('z'))
    values.push_back(makePhrase(
        "@error %0", require(readConvention(resultConventions, {}))));
  expect('_');
  for (const Node *&value : llvm::reverse(values))
    value = makeList({value, popType()});

  return make(K::OtherType, "%0%_1%2(%,3) -> %4(%,5)%6%7",
              {attributes, signature, pattern,
               makeList(Nodes(values).take_front(parameterCount)), sending,
               makeList(Nodes(values).drop_front(parameterCount)),
               patternArguments, arguments},
              Compound);
}

} // namespace witness::mangle
