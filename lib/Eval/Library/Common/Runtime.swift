// Functions of Swift's runtime that inlined code calls.

/// Arrays then take the capacity that they ask for, and not that of their block.
@_silgen_name("_swift_stdlib_has_malloc_size")
public func hasMallocSize() -> Bool { false }

/// A hook for debuggers.
@_silgen_name("swift_willThrowTypedImpl")
public func willThrow<E: Error>(_ error: E) {}
