from support.api_fixtures import own_context, stream, total, two_devices  # noqa: F401
