import pytest

from engine import read_log
from gui.session import Session
from tests.support import audit
from tests.support.purchase_log import make_exact_plan, read_purchase_log
from tests.support.window import wait_until_idle


@pytest.fixture(scope="session")
def purchase_log(tmp_path_factory):
    return read_purchase_log(tmp_path_factory.mktemp("views"))


@pytest.fixture(scope="session")
def purchase_plan(purchase_log):
    return make_exact_plan(purchase_log)


@pytest.fixture
def session(qtbot, purchase_log, purchase_plan):
    loaded_session = Session()
    loaded_session.load_log(purchase_log, purchase_plan)
    wait_until_idle(qtbot, loaded_session)
    return loaded_session


@pytest.fixture
def show_view(qtbot, session):
    def create_and_show(view_class, size=(900, 600)):
        view = view_class(session)
        qtbot.addWidget(view)
        view.resize(*size)
        view.show()
        return view

    return create_and_show


@pytest.fixture
def csv_session(qtbot, tmp_path):
    csv_session = Session()
    running_case = {"PO-100": [("Order", 24 * 99 + 1.5, "Buyer 01", "1")]}
    csv_session.load_log(
        read_log(audit.write_csv(tmp_path / "log.csv", audit.build_purchase_cases(running_case)))
    )
    wait_until_idle(qtbot, csv_session)
    assert csv_session.audit is not None, csv_session.error_message
    return csv_session
