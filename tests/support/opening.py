"""Everything that one analysis shows, and gives to download."""

from collections import Counter, deque

from tests.support.crawling import links, shape


def open_all(client, state, most_alike=2):
    """Each path and its response: all result files and inputs, and whatever its pages link to."""
    api, page = f"/api/v1/analyses/{state['id']}", f"/analyses/{state['id']}"
    inputs = client.get(f"{api}/inputs").json()["items"]
    waiting = deque([page, *(f"{api}/files/{name}" for name in state["files"])])
    waiting += [f"{api}/inputs/{each['index']}" for each in inputs]
    seen, shapes = set(waiting), Counter()
    while waiting:
        path = waiting.popleft()
        shapes[shape(path)] += 1
        if shapes[shape(path)] > most_alike:
            continue
        response = client.get(path)
        assert response.status_code == 200, (path, response.text)
        yield path, response
        if path.startswith(page):
            found = dict.fromkeys(links(path, response.text))
            waiting += [each for each in found if state["id"] in each and each not in seen]
            seen.update(found)
