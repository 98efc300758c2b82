// Traps and errors.

/// Traps unless the condition holds. The message must be a literal.
@_transparent public func _require(_ condition: Bool, _ message: StaticString) {
  Builtin.condfail_message((!condition)._value, Builtin.inttoptr_Word(message._startPtrOrData))
}

/// Has no body, like every function that the interpreter takes for a trap.
@_silgen_name("$ss17_assertionFailure__4file4line5flagss5NeverOs12StaticStringV_SSAHSus6UInt32VtF")
func fail(_ kind: StaticString, _ message: String, file: StaticString, line: UInt, flags: UInt32)
  -> Never

public func precondition(
  _ condition: @autoclosure () -> Bool, _ message: @autoclosure () -> String,
  file: StaticString, line: UInt
) {
  if !condition() { fail("Precondition failed", message(), file: file, line: line, flags: 0) }
}

@_silgen_name("$ss12precondition__4file4lineySbyXK_SSyXKs12StaticStringVSutFfA0_")
public func defaultMessage() -> () -> String { { "" } }

/// The hook for debuggers, as a client's code calls it.
@_silgen_name("swift_willThrowTyped")
public func _willThrowTyped<E: Error>(_ error: E) {}
