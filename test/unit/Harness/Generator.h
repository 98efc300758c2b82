// Generates the text of modules, for property tests.

#ifndef WITNESS_TEST_UNIT_HARNESS_GENERATOR_H
#define WITNESS_TEST_UNIT_HARNESS_GENERATOR_H

#include "witness/IR/Opcode.h"
#include "llvm/ADT/StringExtras.h"

#include <map>
#include <random>

namespace witness::test {

/// Writes text that is well-formed, though seldom valid.
class Generator {
public:
  explicit Generator(unsigned seed) : random(seed) {}

  /// Replaces each `\X` by one of that letter's rules. Deep down it takes the
  /// first, which ends the recursion.
  std::string expand(StringRef pattern, unsigned depth = 0) {
    static const std::map<char, std::vector<StringRef>> rules = {
        {'M', {"\\I", "\\I\\M", "\\I\\I\\M"}},
        {'I',
         {"import Swift\n",
          "sil \\L[ossa] @\\S : $\\F {\nbb0(%0 : @owned $\\T, %x : "
          "$*\\T):\n\\Bbb1:\n\\B}\n",
          "sil \\L@\\S : $\\F\n", "sil_global \\L[let] @\\S : $\\T\n",
          "sil_differentiability_witness \\L\\K[parameters \\X] [results \\X] "
          "\\W@\\S : $\\F\\D\n",
          "struct S<T> : P {\n  var a: \\T { get }\n  func f(s: String = "
          "\\Q)\n}\n",
          "sil_witness_table \\L\\G S<\\T>: P module M {\n  associated_type A: "
          "\\T\n  method #P.f: \\R : @\\S\n}\n"}},
        {'B', {"\\O", "\\O\\B", "\\O\\O\\B"}},
        {'D',
         {"", " {\n}", " {\n  vjp: @\\S : $\\F\n}",
          " {\n  jvp: @\\S : $\\F\n  vjp: @\\S : $\\F\n}"}},
        {'K', {"", "[reverse] ", "[serialized] [linear] "}},
        {'W', {"", "\\G ", "[where τ_0_0 : _Differentiable] "}},
        {'X', {"0", "0 1", "3 64 70000"}},
        {'L', {"", "hidden ", "public_external "}},
        {'S', {"f", "$s4main1fyyF", "$s4main1fyyFTJrSpSr", "a.b$é"}},
        {'Q', {"\"\"", "\"a // %1 } \\\\\" é\""}},
        {'V', {"%0", "%x", "%x : $\\T", "undef : $\\T"}},
        {'G', {"<T>", "<T, U where T : P, T.A == \\T>", "<τ_0_0><each U>"}},
        {'R', {"(\\T) -> \\T", "\\G (a: \\T) throws -> ()"}},
        {'F',
         {"() -> ()",
          "@convention(thin) \\G (@in \\T) -> (\\T, @error any Error)",
          "@callee_guaranteed @substituted <A> (A) -> @out \\T for <\\T>"}},
        {'T',
         {"Float", "τ_0_1.A", "Builtin.Int1", "Box<\\T>.Inner", "Optional<\\F>",
          "(\\T, b: \\T)", "Pack{\\T}", "(\\T).Type", "[Int : \\T]?",
          "(any P & Q)"}}};
    std::string text;
    for (; !pattern.empty(); pattern = pattern.drop_front()) {
      if (!pattern.consume_front("\\") || pattern.front() == '\\') {
        text += pattern.front();
      } else if (pattern.front() == 'O') {
        text += expand(instruction(), depth);
      } else {
        const std::vector<StringRef> &choices = rules.at(pattern.front());
        text += expand(choices[depth > 6 ? 0 : random() % choices.size()],
                       depth + 1);
      }
    }
    return text;
  }

  unsigned nextOpcode = 0;

private:
  /// The pattern for the next opcode in turn, made from the table's own syntax
  /// without its optional parts.
  std::string instruction() {
    const OpcodeInfo &info = infoOf(Opcode(nextOpcode++ % numKnownOpcodes));
    std::string text =
        info.allowsResults(1) ? "%" + std::to_string(nextOpcode) + " = " : "";
    text += info.mnemonic.str() + (random() % 4 ? " " : " [flag] ");
    static const std::map<char, StringRef> operands = {
        {'%', "\\V"},         {'$', "$\\T"}, {'@', "@\\S"},
        {'#', "#A.b!getter"}, {'^', "bb1"},  {'"', "\\Q"},
        {'?', "take_always"}, {'0', "-12"},  {'F', "Box<\\T>"},
        {'<', "<T>"}};
    int nesting = 0;
    for (StringRef rest = info.syntax; !rest.empty();) {
      char c = rest.front();
      bool isOptional = nesting > 0 || c == '[' || c == '*';
      bool isFormal = rest.starts_with("[Formal]");
      nesting += (c == '[') - (c == ']');
      rest = rest.drop_front();
      if (isFormal)
        text += operands.at('F');
      if (isOptional || c == '.')
        continue;
      if (!operands.contains(c)) {
        text += c;
        continue;
      }
      text += operands.at(c);
      rest = rest.drop_while([](char next) {
        return llvm::isAlpha(next) || next == '"' || next == '>';
      });
    }
    bool endsInComma = StringRef(text).rtrim().ends_with(",");
    return text + (endsInComma ? "x" : "") +
           (random() % 4 ? "\n" : ", loc \\Q:1:2, scope 3\n");
  }

  std::mt19937 random;
};

} // namespace witness::test

#endif // WITNESS_TEST_UNIT_HARNESS_GENERATOR_H
