// Segments pictures with a small U-Net whose weights PyTorch saved.
//
//   unet WEIGHTS.safetensors PICTURES.npy RESULT.safetensors
#include <iostream>
#include <map>
#include <string>

#include <weft/core.hpp>
#include <weft/io/safetensors.hpp>

#include "common/pick_device.hpp"

using tensor = weft::tensor<float>;

class unet {
 public:
  unet(const std::string& path, const weft::device& dev) {
    for (const weft::safetensors_entry& entry : weft::list_safetensors(path)) {
      weights_[entry.name] = weft::freeze(weft::load_safetensors<float>(path, entry.name).to(dev));
    }
  }

  // From [N, 3, H, W], with H and W multiples of 4, to a score for each class at each pixel.
  tensor operator()(const tensor& pictures) const {
    const tensor fine = block(pictures, "down1");
    const tensor coarse = block(weft::max_pool(fine, {2, 2}), "down2");
    tensor x = block(weft::max_pool(coarse, {2, 2}), "bottom");
    x = block(weft::concat({coarse, enlarge(x, "enlarge2")}, 1), "up2");
    x = block(weft::concat({fine, enlarge(x, "enlarge1")}, 1), "up1");
    return weft::conv(x, at("head.weight"), at("head.bias"));
  }

 private:
  const tensor& at(const std::string& name) const {
    if (!weights_.contains(name)) throw weft::io_error("the weights have no " + name);
    return weights_.at(name);
  }

  // One pass: the batch norm and the ReLU are fused into the convolution.
  tensor layer(const tensor& x, const std::string& conv, const std::string& norm) const {
    return weft::relu(weft::batch_norm(weft::conv(x, at(conv + ".weight"), {.padding = 1}),
                                       at(norm + ".running_mean"), at(norm + ".running_var"),
                                       at(norm + ".weight"), at(norm + ".bias")));
  }

  tensor block(const tensor& x, const std::string& name) const {
    return layer(layer(x, name + ".0", name + ".1"), name + ".3", name + ".4");
  }

  tensor enlarge(const tensor& x, const std::string& name) const {
    return weft::deconv(x, at(name + ".weight"), at(name + ".bias"), {.stride = 2});
  }

  std::map<std::string, tensor> weights_;
};

int main(int argc, char** argv) try {
  if (argc != 4)
    throw std::invalid_argument("needs WEIGHTS.safetensors PICTURES.npy RESULT.safetensors");
  const weft::device dev = pick_device();
  const unet model(argv[1], dev);

  const tensor scores = model(weft::load_npy<float>(argv[2]).to(dev));
  const weft::tensor<std::int64_t> mask = weft::argmax(scores, 1);

  weft::save_safetensors(argv[3], {{"mask", mask}, {"probabilities", weft::softmax(scores, 1)}});
  std::cout << "mask " << mask.shape() << " on " << dev.name() << '\n' << mask << '\n';
} catch (const std::exception& failure) {
  std::cerr << "unet: " << failure.what() << '\n';
  return 1;
}
