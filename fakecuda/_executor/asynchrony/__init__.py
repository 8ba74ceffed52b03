"""Operations that go on after their instruction: the queue, and the copies that it holds."""
