/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Saves the two people detectors that exist only as arrays in OpenCV's code.
 *
 * usage: export PEOPLE.yml PEOPLE-DAIMLER.yml */
#include <opencv2/objdetect.hpp>
#if CV_VERSION_MAJOR >= 5
#include <opencv2/xobjdetect.hpp>
#endif

int
main (int argc, char **argv)
{
  if (argc != 3)
    return 2;

  cv::HOGDescriptor people, daimler ({ 48, 96 }, { 16, 16 }, { 8, 8 }, { 8, 8 }, 9);

  people.setSVMDetector (cv::HOGDescriptor::getDefaultPeopleDetector ());
  people.save (argv[1], "people");
  daimler.setSVMDetector (cv::HOGDescriptor::getDaimlerPeopleDetector ());
  daimler.save (argv[2], "people_daimler");
  return 0;
}
