from c50compile.verify.run import verify


def assert_agrees(definition, backend, rows=()):
    """The backend, asked for labels alone and for every output, matches the reference evaluator
    on the probe rows and on these."""
    verification = verify(definition, [backend], rows, library=False)
    assert verification.passed, str(verification)
