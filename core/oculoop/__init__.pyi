from .errors import OculoopError, WeightsUnavailable
from .formats.packets import Redaction
from .formats.votes import Layout
from .grading.protocols import Protocol
from .operations.agreement import grader_quality, project_agreement, table_agreement
from .operations.annotating import (
    add_stroke,
    list_scans,
    load_annotation,
    mark_done,
    redo,
    set_mask,
    set_scribbles,
    undo,
)
from .operations.audit import export_audit
from .operations.backups import back_up, copy_project, list_backups, move_project, restore
from .operations.checking import check_project
from .operations.demo import create_demo
from .operations.device_profiles import set_device_profile
from .operations.erasing import erase_patient
from .operations.exporting import export_key, export_masks, export_overlays, export_scribbles, export_seg
from .operations.graders import grading_status, list_graders, next_reads, reinstate_grader, withdraw_grader
from .operations.images import get_image, list_images, load_pixels
from .operations.importing import apply_manifest, import_images, plan_import
from .operations.label_import import import_masks, import_scribbles
from .operations.landmarks import import_landmarks, place_landmarks
from .operations.learning_curve import correction_trend, learning_curve
from .operations.mask_agreement import mask_agreement
from .operations.measurement_export import export_measurements
from .operations.measuring import measure_scan
from .operations.merging import merge_returns
from .operations.model_exchange import export_model, import_model
from .operations.models import current_model, list_models, roll_back, use_model
from .operations.packet_work import open_packet, return_packet
from .operations.packets import (
    give_up_packet,
    issue_packets,
    list_packets,
    plan_packets,
    write_contact_sheets,
)
from .operations.photo_queue import photo_queue
from .operations.previewing import current_mask, preview_file
from .operations.projects import add_class, change_class, create_project, list_classes, open_project
from .operations.report import write_report
from .operations.reviewing import review_photos, unmask
from .operations.scan_queue import scan_queue
from .operations.screener import train_screener
from .operations.screening import heat_map, predict_grades, refresh_photo_predictions
from .operations.segmenter import predict_masks, predict_scan, refresh_scan_predictions, train_segmenter
from .operations.status import project_status
from .operations.vote_export import export_labels, export_votes
from .operations.vote_import import import_votes
from .operations.voting import (
    adjudicate,
    cast_vote,
    enter_panel,
    get_protocol,
    get_scale,
    revise_scale,
    set_protocol,
    skip,
    tally_votes,
    undo_vote,
)
from .operations.weights import install_weights, save_weights
from .progress import Cancelled, Stopped, Update
from .segmentation.biometry.bare_mask import measure_mask
from .segmentation.strokes import Stroke
from .store.project import Project

__all__ = [
    "Cancelled",
    "Layout",
    "OculoopError",
    "Project",
    "Protocol",
    "Redaction",
    "Stopped",
    "Stroke",
    "Update",
    "WeightsUnavailable",
    "add_class",
    "add_stroke",
    "adjudicate",
    "apply_manifest",
    "back_up",
    "cast_vote",
    "change_class",
    "check_project",
    "copy_project",
    "correction_trend",
    "create_demo",
    "create_project",
    "current_mask",
    "current_model",
    "enter_panel",
    "erase_patient",
    "export_audit",
    "export_key",
    "export_labels",
    "export_masks",
    "export_measurements",
    "export_model",
    "export_overlays",
    "export_scribbles",
    "export_seg",
    "export_votes",
    "get_image",
    "get_protocol",
    "get_scale",
    "give_up_packet",
    "grader_quality",
    "grading_status",
    "heat_map",
    "import_images",
    "import_landmarks",
    "import_masks",
    "import_model",
    "import_scribbles",
    "import_votes",
    "install_weights",
    "issue_packets",
    "learning_curve",
    "list_backups",
    "list_classes",
    "list_graders",
    "list_images",
    "list_models",
    "list_packets",
    "list_scans",
    "load_annotation",
    "load_pixels",
    "mark_done",
    "mask_agreement",
    "measure_mask",
    "measure_scan",
    "merge_returns",
    "move_project",
    "next_reads",
    "open_packet",
    "open_project",
    "photo_queue",
    "place_landmarks",
    "plan_import",
    "plan_packets",
    "predict_grades",
    "predict_masks",
    "predict_scan",
    "preview_file",
    "project_agreement",
    "project_status",
    "redo",
    "refresh_photo_predictions",
    "refresh_scan_predictions",
    "reinstate_grader",
    "restore",
    "return_packet",
    "review_photos",
    "revise_scale",
    "roll_back",
    "save_weights",
    "scan_queue",
    "set_device_profile",
    "set_mask",
    "set_protocol",
    "set_scribbles",
    "skip",
    "table_agreement",
    "tally_votes",
    "train_screener",
    "train_segmenter",
    "undo",
    "undo_vote",
    "unmask",
    "use_model",
    "withdraw_grader",
    "write_contact_sheets",
    "write_report",
]
