"""Small generated files of the kinds that clinics have."""

import io

import numpy as np
from PIL import Image
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset
from pydicom.encaps import encapsulate


def noise(seed, shape=(24, 32), top=256, dtype=np.uint8):
    return np.random.default_rng(seed).integers(0, top, shape).astype(dtype)


def save(path, array, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (array if isinstance(array, Image.Image) else Image.fromarray(array)).save(path, **options)
    return path


def save_scans(folder, *names, first_seed=0):
    return [save(folder / name, noise(seed)) for seed, name in enumerate(names, start=first_seed)]


def corner_mask(shape=(24, 32)):
    """Off centre, so that any flip or turn shows."""
    mask = np.zeros(shape, np.uint8)
    mask[2:8, 3:14], mask[10:14, 20:29] = 1, 2
    return mask


def item(**values):
    dataset = Dataset()
    for keyword, value in values.items():
        setattr(dataset, keyword, value)
    return dataset


def save_dicom(
    path, frames, *, photometric="MONOCHROME2", bits=None, syntax=uid.ExplicitVRLittleEndian, **values
):
    """`frames` is (n, H, W) or (n, H, W, 3). A value of None removes the attribute."""
    dataset = item(
        SOPClassUID=uid.OphthalmicTomographyImageStorage,
        Modality="OPT",
        PatientName="INVENTED^NAME",
        PatientID="INVENTED-7",
        StudyInstanceUID=uid.generate_uid(),
        SeriesInstanceUID=uid.generate_uid(),
    )
    dataset.file_meta = FileMetaDataset()
    dataset.set_pixel_data(frames if len(frames) > 1 else frames[0], photometric, bits or 8 * frames.itemsize)
    for keyword, value in values.items():
        delattr(dataset, keyword) if value is None else setattr(dataset, keyword, value)
    if syntax in (uid.JPEGBaseline8Bit, uid.JPEG2000Lossless):
        streams = [io.BytesIO() for _ in frames]
        for frame, stream in zip(frames, streams, strict=True):
            if syntax == uid.JPEGBaseline8Bit:
                Image.fromarray(frame).save(stream, "JPEG", quality=98, subsampling=1)
            else:
                Image.fromarray(frame).save(stream, "JPEG2000", no_jp2=True)
        dataset.PixelData = encapsulate([stream.getvalue() for stream in streams])
        if frames.ndim == 4 and syntax == uid.JPEGBaseline8Bit:
            dataset.PhotometricInterpretation = "YBR_FULL_422"
    elif syntax in (uid.RLELossless, uid.JPEGLSLossless):
        dataset.compress(syntax)
    dataset.file_meta.TransferSyntaxUID = (
        uid.ExplicitVRLittleEndian if syntax == uid.JPEGLosslessSV1 else syntax
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)
    if syntax == uid.JPEGLosslessSV1:
        _compress_losslessly(path)
    return path


def _compress_losslessly(path):
    import gdcm

    reader, change = gdcm.ImageReader(), gdcm.ImageChangeTransferSyntax()
    reader.SetFileName(str(path))
    assert reader.Read()
    change.SetTransferSyntax(gdcm.TransferSyntax(gdcm.TransferSyntax.JPEGLosslessProcess14_1))
    change.SetInput(reader.GetImage())
    assert change.Change()
    writer = gdcm.ImageWriter()
    writer.SetFileName(str(path))
    writer.SetFile(reader.GetFile())
    writer.SetImage(change.GetOutput())
    assert writer.Write()
