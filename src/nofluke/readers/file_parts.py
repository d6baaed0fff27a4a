"""Reads the parts of a message that are not text: images, documents, sound and the like.

Every provider and framework has its own shape for such a part, but all say the same three things under a
few names, flat or nested: where the content is, what type it has, and what it is called. So a part's fields
are flattened, and each thing is looked up under all its names.

A transcript may come from anywhere. No address in it is fetched, and no path is opened. A part whose content
is elsewhere, or cannot be decoded, becomes a file that has only a name.

A tool's result or a structured answer may look like a part, as `{"type": "file", "name": "README.md"}` does.
So a part is a file only if it has encoded content, an address or a provider's id.
"""

import mimetypes
import re
from typing import Any
from urllib.parse import unquote

from nofluke.core.file_types import PDF, SVG, UNKNOWN_TYPE, kind_of, media_type_of
from nofluke.core.files import File
from nofluke.core.lazy_pattern import lazy_re
from nofluke.core.values import loose, shorten
from nofluke.readers.inline_files import WithFiles, file_in_base64, file_in_data_url

ANY_IMAGE = "image/*"
_ANY_SOUND = "audio/*"

# What a part's `type` may be, as `loose` spells it, each with the media type of one that states none.
_TYPES_OF_PARTS = {
    **dict.fromkeys(("image", "imageurl", "inputimage", "outputimage", "imagefile"), ANY_IMAGE),
    **dict.fromkeys(("imagedata", "imagefileid", "computerscreenshot"), ANY_IMAGE),
    **dict.fromkeys(("document", "documenturl", "inputfile"), PDF),
    **dict.fromkeys(("audio", "audiourl", "inputaudio", "outputaudio"), _ANY_SOUND),
    **dict.fromkeys(("video", "videourl", "inputvideo"), "video/*"),
    **dict.fromkeys(("file", "filedata", "fileurl", "fileid", "uploadedfile", "media"), UNKNOWN_TYPE),
    **dict.fromkeys(("blob", "binary", "uri", "inlinedata", "containerupload"), UNKNOWN_TYPE),
    **dict.fromkeys(("resource", "resourcelink"), UNKNOWN_TYPE),
    "textplain": "text/plain",
}
# Gemini's and Bedrock's parts have no `type`, and are known by their one key.
_KEYS_OF_UNTYPED_PARTS = ("inlinedata", "filedata", "image", "document", "audio", "video")
_NESTED = (
    *_KEYS_OF_UNTYPED_PARTS,
    *("source", "file", "data", "imageurl", "imagefile", "inputaudio", "audiourl", "videourl"),
    *("documenturl", "resource", "s3location", "extras", "metadata"),
)
_DEEPEST_NESTING = 3
# The fields that hold base64. Some libraries put an address in the same field.
_CONTENT = ("data", "base64", "bytes", "blob", "filedata", "content", "image", "audio", "video", "document")
_ADDRESSES = ("url", "imageurl", "fileurl", "documenturl", "uri", "fileuri", "path")
_IDS = ("fileid", "id")
_NAMES = ("filename", "name", "title", "displayname")
_MEDIA_TYPES = ("mediatype", "mimetype", "contenttype", "imagemimetype", "documentmimetype")

_ADDRESS = lazy_re(r"(?!data:)[a-z][a-z0-9+.-]{0,30}:", re.IGNORECASE)
_PATH = lazy_re(r"(?!data:).{1,1000}\.[A-Za-z]\w{1,4}")  # base64 has no dot
# Langfuse keeps a file apart from its trace, and leaves this in its place.
_LANGFUSE_MEDIA = lazy_re(r"@@@langfuseMedia:type=(?P<type>[^|]+)\|id=(?P<id>[^|]+)\|.*")
_LONGEST_NAME = 100


def files_in_content(content: Any) -> tuple[File, ...]:
    """The files in a message's content, which is one part or a list of them."""
    parts = content if isinstance(content, list) else [content]
    return tuple(file for part in parts if (file := file_in_part(part)))


def file_in_part(part: Any) -> File | None:
    """The file that a part is, or None for text, a tool call or the like."""
    if not isinstance(part, dict):
        return part if isinstance(part, File) else None
    usual_type = _usual_type_of(part)
    if usual_type is None:
        return None
    fields = _flattened(part)
    name = _last_segment(_first_text(fields, _NAMES))
    stated_type = _stated_type(fields)
    key = next((key for key in (*_CONTENT, *_ADDRESSES, *_IDS) if key in fields), "")
    content = fields.get(key)
    if isinstance(content, File):  # it was given as bytes
        return _with_details(content, name, stated_type)
    if text := _plain_text_in(part, fields):
        name = name or _last_segment(_first_text(fields, _ADDRESSES))
        return File.from_bytes(text.encode(errors="replace"), name, "text/plain")
    if not isinstance(content, str):
        return None
    if key not in _CONTENT and not content.startswith("data:"):
        is_reference = _is_reference(key, fields, usual_type)
        return _named_only(content, name, stated_type, usual_type) if is_reference else None
    file = file_in_text(content, name, stated_type, usual_type)
    return file if _has_known_signature(file) or _is_meant_as_content(key, fields, usual_type) else None


def _is_reference(key: str, fields: dict[str, Any], usual_type: str) -> bool:
    """Whether this field says where a file is. A search's hit and a folder's entry have such fields too."""
    if key == "id":  # LangChain's, or that of a spoken answer
        return fields.get("sourcetype") == "id" or (usual_type == _ANY_SOUND and "type" not in fields)
    if key == "path":
        return usual_type == ANY_IMAGE or "blocktype" in fields  # LlamaIndex's blocks
    return "text" not in fields


def _is_meant_as_content(key: str, fields: dict[str, Any], usual_type: str) -> bool:
    """Whether this field holds a file, though its value does not show that. Prose may be valid base64."""
    value = fields[key]
    if value.startswith("data:") or _LANGFUSE_MEDIA.match(value):
        return True
    if key == "content":  # of all the shapes, only OpenTelemetry's has a file there
        return fields.get("type") == "blob" and not fields.keys().isdisjoint(("modality", *_MEDIA_TYPES))
    if key in ("data", "document") and usual_type in (PDF, UNKNOWN_TYPE):
        return _stated_type(fields) is not None or fields.get("type") == "base64"
    return True


def file_in_text(
    text: str, name: str = "", stated_type: str | None = None, usual_type: str = ANY_IMAGE
) -> File:
    """The file that base64, a data address or another address stands for."""
    if _ADDRESS.match(text) or _LANGFUSE_MEDIA.match(text) or _PATH.fullmatch(text):
        return _named_only(text, name, stated_type, usual_type)
    file = file_in_data_url(text, name) or file_in_base64(text, name, stated_type)
    if file and _is_what_it_says(file, usual_type):
        return file
    media_type = file.media_type if file and file.media_type != UNKNOWN_TYPE else stated_type or usual_type
    return File.described_as(f"{name} (unreadable)".lstrip(), media_type)


def with_parts_named(data: Any) -> WithFiles:
    """A tool's result with a description in place of each part that holds a file's content, at any depth.

    A part without content stays, since a tool's own data may look like one: `{"type": "file", "name": …}`.
    """
    files: list[File] = []

    def named(value: Any) -> Any:
        file = file_in_part(value)
        if file and _is_surely_a_file(file, value):
            files.append(file)
            return str(file)
        if isinstance(value, dict):
            return {key: named(item) for key, item in value.items()}
        return [named(item) for item in value] if isinstance(value, list) else value

    result = named(data)
    return WithFiles(result if files else data, files)


def _is_surely_a_file(file: File, part: Any) -> bool:
    """Text does not count, since the checks that read a tool's result must still see it."""
    return file is part or _has_known_signature(file)


def _has_known_signature(file: File) -> bool:
    return file.has_content and media_type_of(file.read_bytes()) != UNKNOWN_TYPE


def _usual_type_of(part: dict[str, Any]) -> str | None:
    """The media type that parts like this one have, or None if it is not a file's part."""
    if declared := part.get("type") or part.get("block_type") or part.get("kind"):
        kind = loose(declared) if isinstance(declared, str) else ""
        if kind == "file" and isinstance(part.get("file"), dict):  # Chat Completions takes only a PDF so
            return PDF
        if kind in _TYPES_OF_PARTS and part.get("modality") == "image":
            return ANY_IMAGE
        return _TYPES_OF_PARTS.get(kind)
    keys = (loose(key) for key, value in part.items() if isinstance(key, str) and isinstance(value, dict))
    return next((_TYPES_OF_PARTS[key] for key in keys if key in _KEYS_OF_UNTYPED_PARTS), None)


def _flattened(part: dict[str, Any], depth: int = _DEEPEST_NESTING) -> dict[str, Any]:
    """The part's filled fields, and those nested in it, under their loose names. The inner ones win."""
    own, nested = {}, {}
    for key, value in part.items():
        name = loose(str(key))
        if isinstance(value, dict) and name in _NESTED and depth:
            nested.update(_flattened(value, depth - 1))
        elif value and isinstance(value, str | File | list):
            own[name] = value
    return own | nested


def _first_text(fields: dict[str, Any], names: tuple[str, ...]) -> str:
    return next((fields[name] for name in names if isinstance(fields.get(name), str)), "")


def _stated_type(fields: dict[str, Any]) -> str | None:
    if media_type := _first_text(fields, _MEDIA_TYPES):
        return media_type.partition(";")[0].strip().lower()
    suffix = _first_text(fields, ("format",))  # such as "png" or "wav"
    return mimetypes.types_map.get(f".{suffix.lower()}")


def _plain_text_in(part: dict[str, Any], fields: dict[str, Any]) -> str:
    """The content of a document that is given as text, or as Anthropic's blocks of text."""
    if fields.get("type") == "text":
        return _first_text(fields, ("data",))
    if fields.get("type") == "content":
        content = fields.get("content")
        blocks = content if isinstance(content, list) else [{"text": content}]
        return "\n".join(_first_text(block, ("text",)) for block in blocks if isinstance(block, dict))
    is_text_part = (
        fields.get("type") in ("text-plain", "resource")  # LangChain's and MCP's
        or fields.get("sourcetype") == "text"  # LangChain's older one
        or ("format" in fields and "type" not in part)  # Bedrock's
    )
    return _first_text(fields, ("text",)) if is_text_part and fields.keys().isdisjoint(_CONTENT) else ""


def _with_details(file: File, name: str, stated_type: str | None) -> File:
    if not file.has_content or not (name or (stated_type and file.kind == "file")):
        return file
    return File.from_bytes(file.read_bytes(), name, stated_type)


def _is_what_it_says(file: File, usual_type: str) -> bool:
    """Whether an image or a PDF begins like one. A mask such as "__REDACTED__" is valid base64 too."""
    media_type = usual_type if file.media_type == UNKNOWN_TYPE else file.media_type
    has_a_signature = media_type == PDF or (kind_of(media_type) == "image" and media_type != SVG)
    return not has_a_signature or media_type_of(file.read_bytes()) != UNKNOWN_TYPE


def _named_only(reference: str, name: str, stated_type: str | None, usual_type: str) -> File:
    """A file that is given by its address, its path or a provider's id."""
    if media := _LANGFUSE_MEDIA.match(reference):
        reference, stated_type = media["id"], media["type"]
    name = name or _last_segment(unquote(_without_credentials(reference))) or "(unnamed)"
    by_suffix = mimetypes.types_map.get("." + name.rpartition(".")[2].lower())
    if usual_type == ANY_IMAGE and kind_of(by_suffix or "") != "image":  # such as "photo.php"
        by_suffix = None
    return File.described_as(name, stated_type or by_suffix or usual_type)


def _without_credentials(address: str) -> str:
    """An address without its user and password, and without the query in which a signed one has its key."""
    without_user = re.sub(r"(?<=//)[^/]*@", "", address, count=1)
    return re.split(r"[?#;&]", without_user, maxsplit=1)[0]


def _last_segment(path: str) -> str:
    if "://" in path:  # a title may be an address too
        path = _without_credentials(path)
    segment = re.split(r"[/\\]", path.rstrip("/\\"))[-1]
    return shorten(" ".join(segment.split()), _LONGEST_NAME)
