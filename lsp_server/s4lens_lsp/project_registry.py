"""Mapping of buffers to projects. A workspace is optional and may contain several projects."""

from collections.abc import Callable, Iterable
from pathlib import Path

from s4lens.settings import find_project_root
from s4lens_lsp.buffer import TextBuffer
from s4lens_lsp.project import ProjectContext


class ProjectRegistry:
    """A cache of projects by root directory. The projects report errors to `show_warning`."""

    def __init__(self, show_warning: Callable[[str], None]) -> None:
        self.workspace_directories: list[Path] = []
        self._show_warning = show_warning
        self._roots_by_file: dict[Path | None, Path] = {}
        self._projects: dict[Path, ProjectContext] = {}

    def get_project(self, buffer: TextBuffer) -> ProjectContext:
        """Return the project that contains `buffer`, loading it on first use."""
        root = self._roots_by_file.get(buffer.local_path)
        if root is None:
            root = self._roots_by_file[buffer.local_path] = self._find_root(buffer.local_path)
        if root not in self._projects:
            self._projects[root] = ProjectContext(root, self._show_warning)
        return self._projects[root]

    def refresh(self, buffers: Iterable[TextBuffer]) -> bool:
        """Recompute the project roots of `buffers`, and reload every cached project that changed.

        Return whether a known file's root changed or a project was reloaded. The call may block on
        a locked database.
        """
        previous_roots = self._roots_by_file
        self._roots_by_file = roots = {
            buffer.local_path: self._find_root(buffer.local_path) for buffer in buffers
        }
        has_root_changed = any(
            previous_roots.get(file, root) != root for file, root in roots.items()
        )
        reload_results = [project.refresh() for project in list(self._projects.values())]
        return has_root_changed or any(reload_results)

    def _find_root(self, file: Path | None) -> Path:
        """Return the project root of `file`.

        The default passed to `find_project_root` is the project root of the innermost workspace
        directory that contains `file`, else of the first one, else of the working directory.
        """
        containing_directories = [
            directory
            for directory in self.workspace_directories
            if file and file.is_relative_to(directory)
        ]
        default_root = find_project_root(
            max(containing_directories or self.workspace_directories[:1] or [Path.cwd()])
        )
        return find_project_root(file.parent, default_root) if file else default_root
