import pytest
from recorded_reader import on_record


@pytest.fixture
def recorded_reader():
    with on_record():
        yield
