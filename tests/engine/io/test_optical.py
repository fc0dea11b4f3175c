"""Scenes built from each product's specification, and the real ones."""

import shutil
from datetime import datetime

import numpy as np
import pytest
from osgeo import gdal

from nivalis.engine.errors import InputError
from nivalis.engine.io.optical.finding import find_scenes
from nivalis.engine.io.optical.scene import SceneOptions, open_scene
from support import rasters

REFLECTANCE = np.array([0.05, 0.08, 0.07, 0.3])
COLOURS = ["blue", "green", "red", "nir"]
LANDSAT = "LC08_L2SP_042034_20230301_20230315_02_T1"
SAFE = "S2A_MSIL2A_20230301T101021_N0509_R022_T32TQS_20230301T140000.SAFE"


def planes(values, dtype=np.uint16):
    return np.broadcast_to(np.asarray(values)[:, None, None], (len(values), 4, 4)).round(6).astype(dtype)


def first_pixel(scene):
    return scene.reflectance.read()[:, 0, 0]


def obscured(scene):
    hidden, unknown = scene.mask.read(scene.grid.whole)
    return np.where(unknown, 255, hidden)


def test_eight_band_planetscope_uses_bands_2_4_6_8_and_its_udm2(tmp_path):
    stem = tmp_path / "20230301_174536_21_2465_3B"
    path = rasters.write(f"{stem}_AnalyticMS_SR_8b_clip.tif", planes([1, 500, 2, 800, 3, 700, 4, 3000]))
    udm2 = np.zeros((8, 4, 4), np.uint8)
    udm2[0, 0, 0] = udm2[1, 0, 1] = udm2[2, 0, 2] = udm2[3, 0, 3] = udm2[4, 1, 0] = udm2[5, 1, 1] = udm2[7, 1, 2] = 1
    rasters.write(f"{stem}_udm2_clip.tif", udm2, nodata=0)
    scene = open_scene(path)
    assert first_pixel(scene) == pytest.approx(REFLECTANCE) and scene.time == datetime(2023, 3, 1, 17, 45, 36)
    assert obscured(scene)[:2].tolist() == [[0, 0, 1, 1], [1, 1, 255, 0]]
    assert open_scene(path, SceneOptions(mask_type="none")).mask is None
    with pytest.raises(InputError, match="is a cloud mask"):
        open_scene(f"{stem}_udm2_clip.tif")


def test_a_products_mask_on_other_coordinates_keeps_its_own_crs(tmp_path):
    stem = tmp_path / "20230301_174536_21_2465_3B"
    path = rasters.write(f"{stem}_AnalyticMS_SR.tif", planes([500, 800, 700, 3000]))
    overcast = rasters.write(tmp_path / "plain.tif", planes([0, 0, 0, 0, 0, 1, 0, 0], np.uint8))
    gdal.Warp(f"{stem}_udm2.tif", str(overcast), dstSRS="EPSG:32633")
    assert obscured(open_scene(path))[1:3, 1:3].tolist() == [[1, 1], [1, 1]]


def test_planetscope_radiance_is_refused(tmp_path):
    path = rasters.write(tmp_path / "20230301_174536_2465_3B_AnalyticMS.tif", planes([500, 800, 700, 3000]))
    with pytest.raises(InputError, match="not surface reflectance"):
        open_scene(path)
    assert first_pixel(open_scene(path, SceneOptions(scale=1e-4))) == pytest.approx(REFLECTANCE)


@pytest.mark.parametrize(("name", "first"), [(LANDSAT, 2), (LANDSAT.replace("LC08", "LE07"), 1)])
@pytest.mark.parametrize("packed", [False, True])
def test_landsat_has_an_offset_and_its_own_band_numbers(tmp_path, name, first, packed):
    (folder := tmp_path / "scene").mkdir()
    for number, plane in enumerate(planes(((REFLECTANCE + 0.2) / 2.75e-5).round()), first):
        path = rasters.write(folder / f"{name}_SR_B{number}.TIF", plane)
    # The specification's values for clear land, high-confidence cloud, cloud shadow, snow; then fill.
    quality = np.array([[21824, 22280, 23888, 30048]] + [[1] * 4] * 3, np.uint16)
    rasters.write(folder / f"{name}_QA_PIXEL.TIF", quality, nodata=1)
    scene = open_scene(shutil.make_archive(tmp_path / name, "tar", folder) if packed else path)
    assert first_pixel(scene) == pytest.approx(REFLECTANCE, abs=2e-5)
    assert obscured(scene)[:2].tolist() == [[0, 1, 1, 0], [255] * 4]
    assert first_pixel(open_scene(path, SceneOptions(scale=2.75e-5))) == pytest.approx(REFLECTANCE, abs=2e-5)


@pytest.mark.parametrize("entry", ["band", "folder", "metadata", "zip", "no-metadata"])
def test_sentinel2_takes_its_offset_from_the_product(tmp_path, entry):
    images = tmp_path / SAFE / "GRANULE" / "L2A_T32TQS_A040000_20230301T101021" / "IMG_DATA"

    def jp2(code, metres, values):
        (images / f"R{metres}m").mkdir(parents=True, exist_ok=True)
        path = images / f"R{metres}m" / f"T32TQS_20230301T101021_{code}_{metres}m.jp2"
        plain = rasters.write(tmp_path / "plain.tif", values, (500000, metres, 0, 5000000, 0, -metres))
        gdal.Translate(str(path), str(plain), format="JP2OpenJPEG", creationOptions=["REVERSIBLE=YES", "QUALITY=100"])
        return path

    bands = [
        jp2(code, 10, plane)
        for code, plane in zip(["B02", "B03", "B04", "B08"], planes(REFLECTANCE * 1e4 + 1000), strict=True)
    ]
    jp2("B02", 20, np.full((2, 2), 9, np.uint16))
    jp2("SCL", 20, np.array([[11, 9], [0, 4]], np.uint8))
    if entry != "no-metadata":
        (tmp_path / SAFE / "MTD_MSIL2A.xml").write_text(
            '<a><BOA_QUANTIFICATION_VALUE unit="none">10000</BOA_QUANTIFICATION_VALUE>'
            '<BOA_ADD_OFFSET_VALUES_LIST><BOA_ADD_OFFSET band_id="0">-1000</BOA_ADD_OFFSET>'
            "</BOA_ADD_OFFSET_VALUES_LIST></a>"
        )
    archive = shutil.make_archive(tmp_path / "download", "zip", tmp_path, SAFE)
    sources = {"folder": tmp_path / SAFE, "metadata": tmp_path / SAFE / "MTD_MSIL2A.xml", "zip": archive}
    scene = open_scene(sources.get(entry, bands[2]))
    assert first_pixel(scene) == pytest.approx(REFLECTANCE, abs=1e-6)
    assert obscured(scene)[1:3].tolist() == [[0, 0, 1, 1], [255, 255, 0, 0]]
    assert len(find_scenes(tmp_path)) == 1


def test_hls_reads_fmask(tmp_path):
    for code, plane in zip(["B02", "B03", "B04", "B8A"], planes(REFLECTANCE * 1e4, np.int16), strict=True):
        path = rasters.write(tmp_path / f"HLS.S30.T11UMT.2020253T185921.v2.0.{code}.tif", plane)
    flags = np.array([[64, 66, 68, 72], [80, 96, 255, 0]] * 2, np.uint8)
    rasters.write(tmp_path / "HLS.S30.T11UMT.2020253T185921.v2.0.Fmask.tif", flags)
    scene = open_scene(path)
    assert first_pixel(scene) == pytest.approx(REFLECTANCE) and scene.time == datetime(2020, 9, 9, 18, 59, 21)
    assert obscured(scene)[:2].tolist() == [[0, 1, 1, 1], [0, 0, 255, 0]]


@pytest.mark.parametrize(("factor", "dtype"), [(1, np.float32), (1e4, np.uint16)])
def test_described_bands_work_in_any_order_and_case(tmp_path, factor, dtype):
    path = rasters.write(
        tmp_path / "a.tif", planes(REFLECTANCE[::-1] * factor, dtype), names=["NIR", "Red", "green", "Blue"]
    )
    assert first_pixel(open_scene(path)) == pytest.approx(REFLECTANCE)


def test_what_a_file_does_not_settle_is_asked_for(tmp_path):
    path = rasters.write(tmp_path / "a.tif", planes(REFLECTANCE * 1e4 + 1000))
    numbers = dict(zip(COLOURS, [1, 2, 3, 4], strict=True))
    for options, message in [
        (SceneOptions(), "which of its 4 bands"),
        (SceneOptions(numbers), "may include an offset"),
        (SceneOptions(numbers, scale=1), "impossible"),
        (SceneOptions({**numbers, "nir": 5}), "from 1 to 4"),
        (SceneOptions(numbers, offset=-0.1, mask=rasters.write(tmp_path / "m.tif", planes([9])[0])), "MASK_TYPE"),
    ]:
        with pytest.raises(InputError, match=message):
            open_scene(path, options)
    assert first_pixel(open_scene(path, SceneOptions(numbers, offset=-0.1))) == pytest.approx(REFLECTANCE, abs=1e-6)


def test_real_scenes_are_found_and_the_dolomites_must_ask(data):
    assert len(find_scenes(data("optical/planetscope-neon/HARV"))) == 92
    landsat, sentinel = map(open_scene, find_scenes(data("optical/athabasca-hls")))
    assert [band.source.files[0][-11:-8] for band in landsat.reflectance.bands] == ["B02", "B03", "B04", "B05"]
    stored = rasters.read(data("optical/athabasca-hls") / "athabasca_2020253_B8A_S30.tif")
    np.testing.assert_allclose(sentinel.reflectance.read()[3], np.where(stored == -9999, np.nan, stored / 1e4), 1e-6)
    with pytest.raises(InputError, match="may include an offset"):
        open_scene(data("optical/dolomites-s2") / "sentinel.dolomites.b4.tif")


def test_side_files_are_found_without_listing_the_folder(tmp_path):
    plain = rasters.write(tmp_path / "plain.tif", planes([500, 800, 700, 3000]), nodata=500)
    # A baseline TIFF keeps its place, its CRS and its nodata value in files beside it.
    gdal.Translate(str(tmp_path / "bare.tif"), str(plain), creationOptions=["PROFILE=BASELINE"])
    scene = open_scene(tmp_path / "bare.tif", SceneOptions(dict(zip(COLOURS, range(1, 5), strict=True)), 1e-4))
    assert scene.grid.geotransform == gdal.Open(str(plain)).GetGeoTransform()
    np.testing.assert_allclose(first_pixel(scene), [np.nan, *REFLECTANCE[1:]], rtol=1e-6)
